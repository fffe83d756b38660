import { groupBy } from "./collections";
import type { NodeReport, Path, Reach } from "./report";

export const reachInWords: Record<Reach | "itself", string> = {
  cluster: "the whole cluster",
  node: "another node",
  workloads: "other workloads",
  itself: "nothing more",
};

/** Whoever may name a role or a host's path must not get to write to this terminal. */
export const printable = (text: string): string => text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, "?");

/** One line for each step. */
export const chainOf = ({ steps }: Path): string[] => steps.map(({ how, gains }) => printable(`${how} → ${gains}`));

export const titleOf = ({ name, lostAt }: NodeReport): string =>
  printable(lostAt === undefined ? name : `${name} (lost)`);

/** Each distinct path once, with the nodes that have it. */
export function sharedPaths(nodes: NodeReport[]): { path: Path; nodes: NodeReport[] }[] {
  const all = nodes.flatMap((node) => node.paths.map((path) => ({ node, path })));
  return [...groupBy(all, ({ path }) => `${chainOf(path).join("\n")}${path.fix}`).values()].map((group) => ({
    path: group[0]!.path,
    nodes: group.map(({ node }) => node),
  }));
}
