// An address for the API that moves between control planes. scripts/host/virtual-ip.sh keeps it.
import { z } from "zod";
import { address, flag, integer } from "./fields";
import type { PlannedNode } from "./nodes";
import type { Problem } from "./problems";
import { addressProblem, contains, toNumber } from "./ranges";
import type { ClusterSettings } from "./settings";
import { knownAddress, nodeSubnetsOf } from "./subnets";

export const virtualIpSchema = z.strictObject({
  address: address.describe(
    "A free address on the control planes' link, which one of them holds. Name it in an endpoint.",
  ),
  routerId: integer(1, 255).optional().describe("VRRP's id, if the address's last number is in use as one."),
  handedOver: flag.default(false).describe("Stop keeping the address, because something of yours answers there."),
});

type Settings = Partial<ClusterSettings>;

export const keptAddress = ({ virtualIp }: Settings): string | undefined =>
  virtualIp?.handedOver ? undefined : virtualIp?.address;

const routerIdOf = (virtualIp: z.output<typeof virtualIpSchema>): number =>
  virtualIp.routerId ?? (toNumber(virtualIp.address) % 256 || 255);

const hostOf = (endpoint: string): string => endpoint.split(":")[0]!;

export const endpointHosts = ({ controlPlaneEndpoint, externalEndpoint }: Settings): string[] =>
  [controlPlaneEndpoint, externalEndpoint].flatMap((endpoint) => (endpoint ? hostOf(endpoint) : []));

function endpointProblems(kept: string, settings: Settings): Problem[] {
  const keys = ["controlPlaneEndpoint", "externalEndpoint"] as const;
  const given = keys.flatMap((key) => (settings[key] ? { key, endpoint: settings[key] } : []));
  const direct = given.filter(({ endpoint }) => hostOf(endpoint) === kept);
  const message = `The API servers answer at the virtual IP themselves. Write ${kept}:6443.`;
  if (direct.length > 0)
    return direct.flatMap(({ key, endpoint }) => (endpoint.endsWith(":6443") ? [] : { key, message }));
  if (given.some(({ endpoint }) => endpoint.endsWith(":6443") && !address.safeParse(hostOf(endpoint)).success))
    return [];
  const remedy =
    `Nothing would use ${kept}. Give it, or a DNS name for it, as a plain value with port 6443: ` +
    "in controlPlaneEndpoint for a new cluster, or in externalEndpoint for one that runs.";
  return [{ key: "virtualIp", message: remedy }];
}

function placeProblem(kept: string, settings: Settings, nodes: Partial<PlannedNode>[]): string | undefined {
  if (/^(0|127|169\.254|22[4-9]|2[3-5]\d)\./.test(kept)) return `${kept} is reserved. Use a free address on the link.`;
  const holder = nodes.find((node) => node.address === kept);
  if (holder) return `${kept} belongs to the node ${holder.name}. Use an address that no machine has.`;
  const misplaced = addressProblem(kept, settings);
  if (misplaced) return misplaced;
  const subnet = nodeSubnetsOf(settings).find((range) => contains(range, kept));
  const outsider = nodes.find((node) => {
    const at = knownAddress(node);
    return node.role === "control-plane" && !node.lost && subnet && at && !contains(subnet, at);
  });
  return (
    outsider &&
    `An address cannot move across a router, and the control plane ${outsider.name} is not in ${subnet}. ` +
      "Keep the control planes in the address's subnet, or use a balancer."
  );
}

export function virtualIpProblems(settings: Settings, nodes: Partial<PlannedNode>[]): Problem[] {
  const kept = keptAddress(settings);
  if (!kept) return [];
  const message = placeProblem(kept, settings, nodes);
  return [...endpointProblems(kept, settings), ...(message ? [{ key: "virtualIp.address", message }] : [])];
}

export const virtualIpSurvey = ({ virtualIp }: Settings): Record<string, string> => {
  if (!virtualIp) return {};
  if (virtualIp.handedOver) return { HANDED_OVER: virtualIp.address };
  return { VIRTUAL_IP: virtualIp.address, ROUTER_ID: String(routerIdOf(virtualIp)) };
};

/** The script fills in what only the host knows. All have one priority, so the highest address wins. */
const keepalivedConfig = (kept: string, routerId: number, node: string): string => `global_defs {
  enable_script_security
  script_user nobody
  max_auto_priority -1
}
vrrp_script api {
  script "/usr/bin/curl -q -fsk -m 3 --noproxy 127.0.0.1 -o /dev/null https://127.0.0.1:6443/readyz"
  interval 2
  timeout 4
  fall 2
  init_fail
}
vrrp_instance bulkhead {
  version 2
  virtual_router_id ${routerId}
  priority 100
  interface @LINK@
  unicast_src_ip ${node}
  unicast_peer {
    @PEERS@
  }
  garp_master_refresh 5
  virtual_ipaddress {
    ${kept}/@PREFIX@
  }
  track_script {
    api
  }
}
`;

const unit = `[Unit]
Description=The virtual IP of the Kubernetes API
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
ExecStart=/bin/bash /usr/local/lib/bulkhead/virtual-ip.sh keep
ExecStopPost=/bin/bash /usr/local/lib/bulkhead/virtual-ip.sh release
RuntimeDirectory=bulkhead-virtual-ip
WorkingDirectory=/run/bulkhead-virtual-ip
Restart=always
RestartSec=2

[Install]
WantedBy=multi-user.target
`;

/** What `prepare` is sent on the node at `node`. A worker gets nothing. */
export function virtualIpFiles(
  settings: ClusterSettings,
  node: string,
  controlPlanes: string[],
): Record<string, string> {
  const { virtualIp } = settings;
  if (!virtualIp || virtualIp.handedOver || !controlPlanes.includes(node)) return {};
  const routerId = routerIdOf(virtualIp);
  return {
    "virtual-ip": `${virtualIp.address} ${routerId} ${node}\n`,
    "keepalived.conf": keepalivedConfig(virtualIp.address, routerId, node),
    "bulkhead-virtual-ip.service": unit,
    "control-planes": controlPlanes.join(" "),
  };
}
