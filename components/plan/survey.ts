import { fixedSettings } from "./fixed";
import { localEndpoint } from "./kubeadm";
import type { ClusterSettings } from "./settings";
import { extraSubnetsOf, nodeSubnetsOf } from "./subnets";
import { containerdVersions, kubeProxyBesideSets, needsCgroupV2 } from "./versions";
import { virtualIpSurvey } from "./virtual-ip";

/** What the survey holds a host against, besides the settings that `prepare` applies. */
export function surveySettings(settings: ClusterSettings): Record<string, string> {
  const { kubernetesVersion, podNetwork, kubelet, dns } = settings;
  const routed = podNetwork.type === "routed";
  const proxyMode = podNetwork.kubeProxy === false ? "" : String(settings.kubeProxy.mode ?? "nftables");
  const containerd = containerdVersions(kubernetesVersion);
  return {
    IGNORE_PREFLIGHT: settings.ignorePreflightErrors.join(","),
    FIXED_SETTINGS: Object.entries(fixedSettings(settings))
      .map(([key, value]) => `${key} ${value || "unset"}`)
      .join(", "),
    ROUTED: String(routed),
    POD_SUBNET: settings.podSubnet,
    SERVICE_SUBNET: settings.serviceSubnet,
    LINK_SUBNET: routed && podNetwork.hostRoutes ? (settings.nodeSubnet ?? "") : "",
    ...(extraSubnetsOf(settings).length > 0 && { NODE_SUBNETS: nodeSubnetsOf(settings).join(" ") }),
    ...virtualIpSurvey(settings),
    BALANCER_PORT: settings.controlPlaneEndpoint ? "" : localEndpoint.split(":")[1]!,
    RESOLV_CONF: String(kubelet.resolvConf ?? "auto"),
    DNS_FORWARDS: String(dns.corefile?.includes("/etc/resolv.conf") ?? true),
    KUBE_PROXY_MODE: proxyMode,
    KUBE_PROXY_SETS: (proxyMode === "nftables" && kubeProxyBesideSets(kubernetesVersion)) || "",
    NEEDS_CGROUP_V2: String(needsCgroupV2(kubernetesVersion) && kubelet.failCgroupV1 !== false),
    CONTAINERD_NEEDED: containerd.needed,
    CONTAINERD_SUPPORTED: containerd.supported,
  };
}
