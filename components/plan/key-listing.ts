import { describeKeyLine } from "./key-line";

/** Nodes with the same keys share an entry. Each key is described by its fingerprint, options and comment. */
export type KeyListing = { nodes: string[]; accounts: Record<string, string[]> }[];

export function describeKeys(byNode: Record<string, Record<string, string[]>>): KeyListing {
  const entries = new Map<string, KeyListing[number]>();
  for (const [node, lines] of Object.entries(byNode)) {
    const id = JSON.stringify(lines);
    if (!entries.has(id)) {
      const accounts = Object.entries(lines).map(([account, keys]) => [account, keys.map(describeKeyLine)]);
      entries.set(id, { nodes: [], accounts: Object.fromEntries(accounts) });
    }
    entries.get(id)!.nodes.push(node);
  }
  return [...entries.values()];
}
