import { type Asset, type AssetKind, CLUSTER, kindOf, nameOf } from "./assets";
import { ALL, type Cluster } from "./cluster";
import { sortedSet } from "./collections";
import { qualified } from "./objects";
import { isNode, type Origin } from "./paths";
import type { NodeReport } from "./report";
import { Search } from "./search";
import type { Verdicts } from "./verdicts";

const namesOf = (assets: Asset[], kind: AssetKind): string[] =>
  assets.filter((asset) => kindOf(asset) === kind).map(nameOf);

/** All that an intruder can have from a node with no wait. */
export function holdingsOf(
  { name, start, edgesFrom }: Origin,
  hasCluster: boolean,
  cluster: Cluster,
  verdicts: Verdicts,
): Pick<NodeReport, "secrets" | "accounts" | "otherNodes"> {
  const ownEdges = edgesFrom(start).filter((edge) => edge.class === undefined);
  const own = ownEdges.map(({ to }) => to);
  const search = new Search(start);
  if (!hasCluster) search.spread((asset) => edgesFrom(asset).filter(({ waits }) => !waits));
  for (const edge of ownEdges) verdicts.confirm(edge);
  for (const hop of search.reached.values()) if (hop) verdicts.confirm(hop.edge);

  const reached = [...search.reached.keys()];
  const hasAll = (...sets: Asset[]): boolean => hasCluster || [CLUSTER, ...sets].some((set) => search.reached.has(set));
  const holdings = (kind: "secret" | "account", inSets: () => string[]): NodeReport["secrets"] => {
    const direct = new Set(namesOf(own, kind));
    const further = (): string[] => sortedSet([...namesOf(reached, kind), ...inSets()]).filter((it) => !direct.has(it));
    return { own: sortedSet(direct), further: hasAll(`${kind}s:${ALL}`) ? "all" : further() };
  };
  const otherNodes = sortedSet(reached.filter(isNode).map(nameOf)).filter((other) => other !== name);
  return {
    secrets: holdings("secret", () => namesOf(reached, "secrets").flatMap(cluster.secretsIn).map(qualified)),
    accounts: holdings("account", () => []),
    otherNodes: hasAll(`root:${ALL}`, `kubelet:${ALL}`) ? "all" : otherNodes,
  };
}
