// The parts of `ClusterArgs` by which nodes differ.
import type * as pulumi from "@pulumi/pulumi";

export interface TaintArgs {
  /** Such as example.com/gpu. */
  key: string;
  /** Empty if it is left out. */
  value?: unknown;
  /** What becomes of a pod that does not tolerate it. */
  effect: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
}

export interface PoolArgs {
  /** KubeletConfiguration fields, merged into the cluster's. */
  kubelet?: Record<string, unknown>;
  /** Node labels. A node's own win. */
  labels?: Record<string, unknown>;
  /** A node's own are added. */
  taints?: TaintArgs[];
  /** Kernel settings, merged into the cluster's. */
  sysctls?: Record<string, string | number>;
}

export interface RegistryArgs {
  /** The account that pulls. */
  username?: pulumi.Input<string>;
  /** Its password or token. */
  password?: pulumi.Input<string>;
  /** The registry's CA, if it is private. */
  caCertPem?: pulumi.Input<string>;
  /** The pools that are sent this entry. Without it, every node. */
  pools?: string[];
}
