import { digest } from "./digest";
import { clusterConfiguration, kubeletConfiguration } from "./kubeadm";
import type { Declaration } from "./ledger";
import type { ClusterSettings } from "./settings";

/** What the ledger keeps of a request, apart from the nodes and the PKI. */
export function declaredSettings(settings: ClusterSettings): Omit<Declaration, "nodes"> {
  const { kubernetesVersion, reboot, restoredFrom = "", encryptionKey, podNetwork } = settings;
  const fixed = {
    podSubnet: settings.podSubnet,
    serviceSubnet: settings.serviceSubnet,
    nodeSubnet: podNetwork.type === "routed" ? (settings.nodeSubnet ?? "") : "",
    nodeCidrMaskSize: String(settings.nodeCidrMaskSize),
    dnsDomain: settings.dnsDomain,
    controlPlaneEndpoint: settings.controlPlaneEndpoint ?? "",
    "podNetwork.type": podNetwork.type,
  };
  const { oidc, hardening } = settings;
  const configuration = digest(clusterConfiguration(settings), kubeletConfiguration(settings), oidc, hardening);
  return { kubernetesVersion, reboot, restoredFrom, encryptionKey, configuration, fixed };
}
