import type { Asset, PathClass } from "./assets";

/** Worst first. "workloads" is short of any other node, but more than the node's own pods have. */
const reaches = ["cluster", "node", "workloads"] as const;
export type Reach = (typeof reaches)[number];

export interface Step {
  how: string;
  /** What the intruder has after it: a kind, a colon and a name. */
  asset: Asset;
  /** The same in words. */
  gains: string;
  /** The binding that allows it. */
  grant?: string;
}

export interface Path {
  leadsTo: Reach;
  /** The first right that it uses. */
  class: PathClass;
  /** It needs something that the intruder cannot cause, such as a pod's restart. */
  waits: boolean;
  /** The API server has allowed every right in it that it can be asked about. */
  confirmed: boolean;
  steps: Step[];
  fix: string;
  /** The policy pack's rule against that right. */
  rule?: string;
}

const rank = ({ leadsTo, waits }: Path): number => reaches.indexOf(leadsTo) * 2 + Number(waits);
export const worstFirst = (a: Path, b: Path): number => rank(a) - rank(b) || a.steps.length - b.steps.length;

/** Names, as `namespace/name`. */
export interface Holdings {
  /** Of its own pods. */
  own: string[];
  /** By a path that needs no wait. */
  further: string[] | "all";
}

export interface NodeReport {
  name: string;
  controlPlane: boolean;
  /** When it was marked `lost`. What it had then is judged by the rights of today. */
  lostAt?: string;
  leadsTo: Reach | "itself";
  secrets: Holdings;
  accounts: Holdings;
  /** Those that it can take with no wait. */
  otherNodes: string[] | "all";
  paths: Path[];
}

export interface BlastReport {
  nodes: NodeReport[];
  /** Access reviews. A step that one refused is left out. */
  reviews: { allowed: number; refused: number; unanswered: number };
}
