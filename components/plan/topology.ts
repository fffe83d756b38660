import type { PlannedNode } from "./nodes";
import type { Problem } from "./problems";
import type { ClusterSettings } from "./settings";

export const topologyShape = {};

export const topologyProblems = (_settings: Partial<ClusterSettings>, _nodes: Partial<PlannedNode>[]): Problem[] => [];

/** What `prepare` is sent on the node at `address`. */
export const topologyFiles = (
  _settings: ClusterSettings,
  _address: string,
  _controlPlanes: string[],
): Record<string, string> => ({});
