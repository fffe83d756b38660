import type { Asset, Edge } from "./assets";

export interface Hop {
  from: Asset;
  edge: Edge;
}

/** A breadth-first search, which keeps the shortest way to all that it has reached. */
export class Search {
  /** In the order in which they were reached. */
  readonly reached = new Map<Asset, Hop | undefined>();

  constructor(start: Asset) {
    this.reached.set(start, undefined);
  }

  /** Goes on from all that has been reached, and stops early at an asset that `isGoal` accepts. */
  spread(edgesFrom: (asset: Asset) => Edge[], isGoal: (asset: Asset) => boolean = () => false): Asset | undefined {
    for (const asset of this.reached.keys()) if (isGoal(asset)) return asset;
    // A Map's iterator takes in what is added on the way, so it is the queue as well.
    for (const from of this.reached.keys()) {
      for (const edge of edgesFrom(from)) {
        if (this.reached.has(edge.to)) continue;
        this.reached.set(edge.to, { from, edge });
        if (isGoal(edge.to)) return edge.to;
      }
    }
    return undefined;
  }

  wayTo(asset: Asset): Hop[] {
    const hops: Hop[] = [];
    for (let hop = this.reached.get(asset); hop; hop = this.reached.get(hop.from)) hops.unshift(hop);
    return hops;
  }
}
