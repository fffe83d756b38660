import { type Asset, CLUSTER, describe, type Edge, kindOf, nameOf } from "./assets";
import { memoize } from "./collections";
import { remedyFor } from "./fixes";
import { type Path, type Reach, worstFirst } from "./report";
import { type Hop, Search } from "./search";
import type { Verdicts } from "./verdicts";

type EdgesFrom = (asset: Asset) => Edge[];

/** A node as the intruder starts with it. */
export interface Origin {
  name: string;
  /** Where the chains begin. */
  start: Asset;
  /** The graph's edges, with those that only this node has. */
  edgesFrom: EdgesFrom;
}

/** From a right's gain to the worst that it leads to. */
interface Route {
  leadsTo: Reach;
  hops: Hop[];
}

export const isNode = (asset: Asset): boolean => ["root", "kubelet"].includes(kindOf(asset));
const isPull = (edge: Edge): boolean => edge.class === "attract-pods" || edge.class === "steal-pods";
const needsWait = (edges: Edge[]): boolean => edges.some(({ waits }) => waits);
const usesRight = (edge: Edge): boolean => edge.class !== undefined && !isPull(edge);

/** A way that needs no wait is better than a shorter one that does. */
function routeFrom(gain: Asset, edgesFrom: EdgesFrom): Route {
  const search = new Search(gain);
  const isCluster = (asset: Asset): boolean => asset === CLUSTER;
  const found =
    search.spread((asset) => edgesFrom(asset).filter(({ waits }) => !waits), isCluster) ??
    search.spread(edgesFrom, isCluster);
  if (found) return { leadsTo: "cluster", hops: search.wayTo(found) };
  const node = [...search.reached.keys()].find(isNode);
  return node ? { leadsTo: "node", hops: search.wayTo(node) } : { leadsTo: "workloads", hops: [] };
}

/** Finds a path for each right that a node has, or can draw to itself. */
export class PathFinder {
  private readonly routeFrom = memoize((gain: Asset) => routeFrom(gain, this.edgesFrom));

  constructor(
    private readonly edgesFrom: EdgesFrom,
    private readonly verdicts: Verdicts,
    /** Only the paths that lead this far. */
    private readonly only?: Reach,
  ) {}

  pathsOf(origin: Origin): Path[] {
    const footholds = new Search(origin.start);
    const spreadOver = (accepts: (edge: Edge) => boolean): unknown =>
      footholds.spread((asset) => origin.edgesFrom(asset).filter((edge) => !usesRight(edge) && accepts(edge)));
    spreadOver((edge) => !isPull(edge));
    spreadOver((edge) => !edge.waits);
    spreadOver(() => true);

    const paths = [...footholds.reached.keys()].flatMap((from) =>
      origin
        .edgesFrom(from)
        .filter(usesRight)
        .flatMap((edge) => this.pathThrough({ from, edge }, footholds, origin.name)),
    );
    return paths.sort(worstFirst);
  }

  private pathThrough(right: Hop, footholds: Search, node: string): Path[] {
    const gain = right.edge.to;
    const isOwn = (asset: Asset): boolean => isNode(asset) && nameOf(asset) === node;
    if (isOwn(gain)) return [];
    let route = this.routeFrom(gain);
    // Routes are shared among nodes. One that comes back to this node shows nothing of what lies beyond it.
    if (route.hops.some(({ edge }) => isOwn(edge.to)))
      route = routeFrom(gain, (asset) => this.edgesFrom(asset).filter(({ to }) => !isOwn(to)));

    if (route.leadsTo !== (this.only ?? route.leadsTo)) return [];

    const before = footholds.wayTo(right.from).map(({ edge }) => edge);
    // Any node may some day be given any unconfined pod, and what it has by its own pods is no gain.
    const isHeld = footholds.reached.has(gain) && !needsWait(footholds.wayTo(gain).map(({ edge }) => edge));
    if (route.leadsTo === "workloads" && (needsWait(before) || isHeld)) return [];

    const edges = [...before, right.edge, ...route.hops.map(({ edge }) => edge)];
    return [
      {
        leadsTo: route.leadsTo,
        class: right.edge.class!,
        waits: needsWait(edges),
        confirmed: edges.filter((edge) => !this.verdicts.confirm(edge)).length === 0,
        steps: edges.map(({ how, to, grant }) => ({ how, asset: to, gains: describe(to), grant })),
        ...remedyFor(right.edge, { throughPod: before.length > 0 }),
      },
    ];
  }
}
