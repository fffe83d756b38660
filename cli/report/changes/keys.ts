import { isDeepStrictEqual } from "node:util";
import type { KeyListing } from "../../../components/plan/key-listing";
import type { Inputs, Step } from "../preview";
import { markdown } from "../text";
import { type Change, changing, destructive, type Explanation, isVisible, ordinary, without } from "./change";
import { type ClusterDiff, isMember } from "./nodes";

/** Missing where it is secret or not known yet. */
type Keys = string[] | undefined;
type Accounts = Map<string, Keys>;

/** Components name the keys. Their steps say whether they are written: on a lost host they are not. */
export function describeKeys(steps: Step[], clusters: ClusterDiff[]): Explanation {
  const components = new Map(
    steps.filter(({ type }) => type === "bulkhead:index:AuthorizedKeys").map((step) => [step.urn, step]),
  );
  const perAccount = steps.filter((step) => components.has(step.parent));
  const byName = new Map(steps.map((step) => [step.name, step]));
  const unclaimed = new Set(perAccount.filter(changing));
  const explained = [...unclaimed];

  const ofNodes = clusters.flatMap((cluster) =>
    cluster.nodeNames.flatMap((node) => {
      const prefix = `${cluster.name}-${node}-keys`;
      // In 0.1.0 each account of a node was a component.
      const older = [...unclaimed].filter(
        ({ name, parent }) => name === `${prefix}-${accountOf(components.get(parent)!)}`,
      );
      older.forEach((step) => unclaimed.delete(step));
      const step = byName.get(prefix) ?? older[0];
      if (!changing(step)) return [];
      explained.push(step);
      // A node that leaves has a line of its own, and one that joins is only being set up.
      if (!isMember(cluster.after, node)) return [];
      const listing = byName.get(`${cluster.name}-keys`);
      const before = new Map([
        ...older
          .map(({ parent }) => components.get(parent)!)
          .map((old) => [accountOf(old), keysIn(old.before)] as const),
        ...(accountsIn(listing?.before, node) ?? []),
      ]);
      const found = nodeChanges(step, before, accountsIn(listing?.after, node), node);
      return isMember(cluster.before, node) ? found : found.map((change) => ({ ...change, destructive: false }));
    }),
  );
  const standalone = [...unclaimed].flatMap((step) => {
    const component = components.get(step.parent)!;
    const [account, before] = [accountOf(component), keysIn(component.before)];
    if (step.op === "delete") return release(account, before, step.before?.delete !== undefined, component.name);
    return accountChanges(account, step.op === "create" ? undefined : before, keysIn(component.after), component.name);
  });
  return { changes: [...ofNodes, ...standalone], explained };
}

const accountOf = ({ name, before, after }: Step): string => String((after ?? before)?.account ?? name);

function keysIn(inputs: Inputs | undefined): Keys {
  return Array.isArray(inputs?.keys) && isVisible(inputs.keys) ? (inputs.keys as string[]) : undefined;
}

function accountsIn(inputs: Inputs | undefined, node: string): Accounts | undefined {
  if (!inputs) return new Map();
  if (!Array.isArray(inputs.listing) || !isVisible(inputs.listing)) return undefined;
  return new Map(
    Object.entries((inputs.listing as KeyListing).find(({ nodes }) => nodes.includes(node))?.accounts ?? {}),
  );
}

function nodeChanges(step: Step, before: Accounts, after: Accounts | undefined, node: string): Change[] {
  if (!after)
    return [destructive("**Replace** the SSH keys of the managed accounts with secret or unknown lists", node)];
  const revokes = step.op !== "delete" || step.before?.delete !== undefined;
  const released = [...before].filter(([account]) => !after.has(account));
  const edited = [...after].filter(([account, keys]) => !isDeepStrictEqual(keys, before.get(account)));
  // A step that runs with no edit sets every account again, which undoes what was added by hand.
  const written = edited.length + released.length > 0 ? edited : [...after];
  return [
    ...released.flatMap(([account, keys]) => release(account, keys, revokes, node)),
    ...written.flatMap(([account, keys]) => accountChanges(account, before.get(account), keys, node)),
  ];
}

function release(account: string, keys: Keys, revokes: boolean, host: string): Change[] {
  const what = markdown`**Stop managing** the SSH keys of ${account}`;
  if (keys?.length === 0) return [ordinary(what, host)];
  // Nothing runs on a host that has locked Pulumi out.
  if (!revokes) return [ordinary(`${what}; they stay on the host`, host)];
  return [destructive(`${what}; those that Bulkhead wrote go`, host)];
}

function accountChanges(account: string, before: Keys, after: Keys, host: string): Change[] {
  if (after?.length === 0) return [destructive(markdown`**Remove every SSH key** of ${account}`, host)];
  if (!after) {
    return [destructive(markdown`**Replace** the SSH keys of ${account} with a secret or unknown list`, host)];
  }
  const [removed, added] = [without(before ?? [], after), without(after, before ?? [])];
  // With no earlier list to go by, whatever the account holds may go.
  if (!before || removed.length + added.length === 0) {
    return [destructive(markdown`**Set** the SSH keys of ${account} to ${after}; any others go`, host)];
  }
  return [
    ...removed.map((key) => destructive(markdown`**Remove** SSH key ${key} from ${account}`, host)),
    ...added.map((key) => ordinary(markdown`**Add** SSH key ${key} to ${account}`, host)),
  ];
}
