import type { RetentionCheck } from "../../components/hosts/kind";
import type { Inventory, InventoryNode } from "../../components/plan/inventory";
import type { Path } from "../blast-radius/report";
import type { Answer, Facts } from "./facts";

/** Facts, or why there are none. */
export type Observation = Facts | Error;

export interface HostEvidence {
  node: InventoryNode;
  observed: Observation;
  /** The check that the node's kind of host adds. */
  retention?: RetentionCheck;
  /** What the node's platform still holds of its steps. Absent if its kind cannot be asked. */
  leftovers?: string[] | Error;
}

export interface KubeconfigEvidence {
  /** Every client certificate in the exported kubeconfig. */
  certificatePems: string[];
  /** The outcome of listing Nodes with it, from this machine. Absent if it holds no credential. */
  signIn?: Answer;
  viaProxy: boolean;
}

/** All that the checks judge. Gathering it is the only part of `verify` that touches the cluster. */
export interface Evidence {
  inventory: Inventory;
  hosts: HostEvidence[];
  cluster: Observation;
  /** By worker. */
  pathsToCluster: Map<string, Path[]> | Error;
  kubeconfig: KubeconfigEvidence | Error;
  now: Date;
  warnDays: number;
}
