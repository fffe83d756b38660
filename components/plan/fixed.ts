import type { ClusterSettings } from "./settings";

/** What cannot change once the cluster is founded, by config key. Hosts keep this text, so its order is fixed too. */
export function fixedSettings(settings: ClusterSettings): Record<string, string> {
  const { podNetwork } = settings;
  return {
    podSubnet: settings.podSubnet,
    serviceSubnet: settings.serviceSubnet,
    nodeSubnet: podNetwork.type === "routed" ? (settings.nodeSubnet ?? "") : "",
    nodeCidrMaskSize: String(settings.nodeCidrMaskSize),
    dnsDomain: settings.dnsDomain,
    controlPlaneEndpoint: settings.controlPlaneEndpoint ?? "",
    "podNetwork.type": podNetwork.type,
  };
}
