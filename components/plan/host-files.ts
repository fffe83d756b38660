import { localEndpoint } from "./kubeadm";
import { podRangeOf, sizeOf, startOf } from "./ranges";
import type { ClusterSettings } from "./settings";

export function haproxyConfig(controlPlaneAddresses: string[]): string {
  return [
    "global",
    "  maxconn 400",
    "  nbthread 1",
    "  user haproxy",
    "listen api",
    `  bind ${localEndpoint}`,
    "  balance roundrobin",
    "  timeout connect 1s",
    "  timeout client 4h",
    "  timeout server 4h",
    "  timeout check 5s",
    "  option redispatch 1",
    "  option httpchk GET /readyz",
    // Cutting the sessions of a dead server makes the kubelet reconnect well before its lease runs out.
    "  default-server check check-ssl verify none inter 3s downinter 300ms rise 1 on-marked-down shutdown-sessions",
    ...[...controlPlaneAddresses].sort().map((address) => `  server ${address} ${address}:6443`),
    "",
  ].join("\n");
}

/** Replaces Bulkhead's own table in one transaction and leaves the others alone. */
export function firewallRules({ podNetwork, podSubnet, nodeSubnet }: ClusterSettings): string {
  const blocks = podNetwork.blockedAddresses.map((blocked) => {
    const [target, port] = blocked.split(":");
    return `ip daddr ${target}${port ? ` tcp dport ${port}` : ""} drop`;
  });
  const masquerade = `ip saddr ${podSubnet} ip daddr != { ${podSubnet}, ${nodeSubnet} } masquerade`;
  return [
    "table ip bulkhead",
    "delete table ip bulkhead",
    "table ip bulkhead {",
    "chain blocked { type filter hook forward priority -10;",
    ...blocks,
    "}",
    "chain egress { type nat hook postrouting priority 110;",
    ...(podNetwork.type === "routed" ? [masquerade] : []),
    "}",
    "}",
    "",
  ].join("\n");
}

/** What network.sh reads at every boot. */
export function networkFacts(settings: ClusterSettings, address: string): string {
  const { podNetwork, nodeSubnet, podSubnet, nodeCidrMaskSize } = settings;
  const routed = podNetwork.type === "routed" && nodeSubnet !== undefined;
  return JSON.stringify({
    address,
    podRange: routed ? podRangeOf(address, { ...settings, nodeSubnet }) : undefined,
    routes:
      routed && podNetwork.hostRoutes
        ? { nodes: startOf(nodeSubnet), pods: startOf(podSubnet), count: sizeOf(nodeSubnet), mask: nodeCidrMaskSize }
        : undefined,
  });
}
