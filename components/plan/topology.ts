// Where nodes and the API are on the network, beyond one subnet and a balancer of the user's.
import type { PlannedNode } from "./nodes";
import type { Problem } from "./problems";
import type { ClusterSettings } from "./settings";
import { extraNodeSubnetsSchema, subnetProblems } from "./subnets";
import type { TopologyState } from "./topology-history";
import { endpointHosts, keptAddress, virtualIpProblems, virtualIpSchema } from "./virtual-ip";

export { virtualIpFiles as topologyFiles } from "./virtual-ip";

export const topologyShape = {
  virtualIp: virtualIpSchema.optional(),
  extraNodeSubnets: extraNodeSubnetsSchema.optional(),
};

export const topologyProblems = (settings: Partial<ClusterSettings>, nodes: Partial<PlannedNode>[]): Problem[] => [
  ...subnetProblems(settings, nodes),
  ...virtualIpProblems(settings, nodes),
];

/** What the record of the last finished `up` keeps. */
export const topologyState = (settings: ClusterSettings): TopologyState => ({
  subnets: settings.extraNodeSubnets ?? [],
  kept: keptAddress(settings) ?? "",
  declared: settings.virtualIp?.address ?? "",
  endpoints: endpointHosts(settings),
});
