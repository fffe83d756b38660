import type { Guards } from "./containment";
import { localEndpoint, nodeEndpoint } from "./kubeadm";
import { extraSubnetOf, podRangeOf, sizeOf, startOf } from "./ranges";
import type { ClusterSettings } from "./settings";
import { extraSubnetsOf, nodeSubnetsOf } from "./subnets";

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

/** A pod's link has a route to that pod alone. The ranges of other nodes are left to pins.sh. */
function sourceRules(settings: ClusterSettings, address: string): string[] {
  return [
    "chain sources { type filter hook prerouting priority -310;",
    'iifname "veth*" fib saddr . iif oif missing drop',
    `iifname != "veth*" iifname != "lo" ip saddr ${podRangeOf(address, { ...settings, nodeSubnet: settings.nodeSubnet! })} drop`,
    "}",
  ];
}

/** Replaces Bulkhead's own table in one transaction and leaves the others alone. */
export function firewallRules(settings: ClusterSettings, address: string, guards: Guards): string {
  const { podNetwork, podSubnet } = settings;
  const blocks = podNetwork.blockedAddresses.map((blocked) => {
    const [target, port] = blocked.split(":");
    return `ip daddr ${target}${port ? ` tcp dport ${port}` : ""} drop`;
  });
  const masquerade = `ip saddr ${podSubnet} ip daddr != { ${[podSubnet, ...nodeSubnetsOf(settings)].join(", ")} } masquerade`;
  return [
    "table ip bulkhead",
    "delete table ip bulkhead",
    "table ip bulkhead {",
    ...(guards.antiSpoofing ? sourceRules(settings, address) : []),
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
export function networkFacts(settings: ClusterSettings, address: string, { antiSpoofing }: Guards): string {
  const { podNetwork, nodeSubnet, podSubnet, serviceSubnet, nodeCidrMaskSize } = settings;
  const routed = podNetwork.type === "routed" && nodeSubnet !== undefined;
  return JSON.stringify({
    address,
    podRange: routed ? podRangeOf(address, { ...settings, nodeSubnet }) : undefined,
    routes:
      routed && podNetwork.hostRoutes && !extraSubnetOf(address, settings)
        ? { nodes: startOf(nodeSubnet), pods: startOf(podSubnet), count: sizeOf(nodeSubnet), mask: nodeCidrMaskSize }
        : undefined,
    ...(routed && { nodeSubnet, podSubnet, serviceSubnet, endpoint: nodeEndpoint(settings), antiSpoofing }),
    ...(extraSubnetsOf(settings).length > 0 && { extraSubnets: settings.extraNodeSubnets }),
    encrypted: podNetwork.encryption === "wireguard",
  });
}
