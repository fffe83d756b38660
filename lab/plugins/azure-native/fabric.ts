import { labNetwork } from "../../network";
import { withLock } from "../../setup/lock";
import { inGuest, isRunning } from "./guest";
import { ports } from "./service/start";
import { all, type Entry, get } from "./store";

const metadataAddress = "169.254.169.254";

/** Where requests to Services come from. */
export const visitor = "10.213.0.190";

type Interface = Entry<"networkInterface">;

export const addressOf = (nic: Interface): string => nic.inputs.ipConfigurations[0].privateIPAddress;

export function frontendOf({ inputs }: Entry<"loadBalancer">): string {
  const [{ privateIPAddress, publicIPAddress }] = inputs.frontendIPConfigurations;
  return privateIPAddress ?? String(get(publicIPAddress?.id ?? "").outputs.ipAddress);
}

function routesOf(nic: Interface): Entry<"route">["inputs"][] {
  const { routeTable } = get<"subnet">(nic.inputs.ipConfigurations[0].subnet.id).inputs;
  return routeTable ? all("route", routeTable.id).map((route) => route.inputs) : [];
}

/** Azure drops what is routed to an interface that does not forward. */
function routeLines(nic: Interface): string {
  const forwarders = all("networkInterface").filter((other) => other.inputs.enableIPForwarding && other.id !== nic.id);
  return routesOf(nic)
    .filter((route) => forwarders.map(addressOf).includes(route.nextHopIpAddress))
    .map((route) => `${route.addressPrefix} ${route.nextHopIpAddress}`)
    .join("\n");
}

/** The interface's security group, followed by Azure's default rules. */
function firewall(nic: Interface): string {
  const tags: Record<string, string[]> = {
    "*": ["0.0.0.0/0"],
    Internet: [labNetwork.gateway, visitor],
    VirtualNetwork: [labNetwork.subnet, ...routesOf(nic).map((route) => route.addressPrefix)],
    AzureLoadBalancer: all("loadBalancer").map(frontendOf),
  };
  const group = nic.inputs.networkSecurityGroup?.id;
  const from = (ranges: string[], rest: string): string[] => ranges.map((range) => `ip saddr ${range} ${rest}`);
  const rules = (group ? all("securityRule", group).map((rule) => rule.inputs) : [])
    .sort((a, b) => a.priority - b.priority)
    .flatMap((rule) => {
      const targets = rule.destinationAddressPrefixes?.join(", ") ?? rule.destinationAddressPrefix;
      const to = targets === "*" ? "" : `ip daddr { ${targets} }`;
      const ranges = rule.destinationPortRanges?.join(", ") ?? rule.destinationPortRange?.replace("*", "0-65535");
      const header = rule.protocol === "*" ? "th" : rule.protocol.toLowerCase();
      const protocol = header === "th" && ranges === "0-65535" ? "" : `${header} dport { ${ranges} }`;
      const source = rule.sourceAddressPrefix ?? "*";
      const sources = rule.sourceAddressPrefixes ?? tags[source] ?? [source];
      return from(sources, `${to} ${protocol} ${rule.access === "Allow" ? "accept" : "drop"}`);
    });
  return [
    "table ip azure_fabric",
    "delete table ip azure_fabric",
    // After connection tracking, and before any Service's address is translated.
    "table ip azure_fabric { chain inbound { type filter hook prerouting priority -150; policy drop;",
    'iifname != "eth0" accept',
    "ct state established,related accept",
    ...rules,
    ...from([...tags.VirtualNetwork!, ...tags.AzureLoadBalancer!], "accept"),
    "}",
    "chain platform { type nat hook output priority -100;",
    `ip daddr ${metadataAddress} tcp dport 80 dnat to ${labNetwork.gateway}:${ports.metadata}`,
    `ip daddr ${labNetwork.gateway} tcp dport 443 dnat to ${labNetwork.gateway}:${ports.resourceManager}`,
    "}",
    // Nothing else that is sent to that address leaves the host.
    `chain outbound { type filter hook postrouting priority 0; ip daddr ${metadataAddress} drop; }`,
    "}\n",
  ].join("\n");
}

function haproxyConfig(balancer: Entry<"loadBalancer">): string {
  const {
    probes: [probe],
    loadBalancingRules: [rule],
  } = balancer.inputs;
  const pool = rule.backendAddressPool.id.replace("$self", balancer.id);
  const members = all("networkInterface").filter((nic) =>
    nic.inputs.ipConfigurations[0].loadBalancerBackendAddressPools?.some(({ id }) => id === pool),
  );
  // Azure's probe speaks TLS 1.2 at most.
  const tls = probe.protocol === "Https" ? "check-ssl verify none ssl-max-ver TLSv1.2" : "";
  const check = `check port ${probe.port} ${tls} inter ${probe.intervalInSeconds}s rise 1 fall ${probe.probeThreshold}`;
  return [
    "global",
    "maxconn 200",
    "listen api",
    "mode tcp",
    `bind :${rule.frontendPort}`,
    "timeout connect 5s",
    `timeout client ${rule.idleTimeoutInMinutes}m`,
    `timeout server ${rule.idleTimeoutInMinutes}m`,
    ...(tls ? [`option httpchk GET ${probe.requestPath}`, "http-check expect status 200"] : []),
    ...members.map((nic) => `server ${nic.inputs.networkInterfaceName} ${addressOf(nic)}:${rule.backendPort} ${check}`),
  ].join("\n");
}

/** Brings every host's routes and firewall, and every balancer's backends, into line with the resources. */
export function applyFabric(): Promise<void> {
  return withLock("azure-fabric", async () => {
    const machines = all("virtualMachine").map(async ({ inputs, hidden: { host } }) => {
      if (typeof host !== "string" || !(await isRunning(host))) return;
      const nic = get<"networkInterface">(inputs.networkProfile.networkInterfaces[0].id);
      await inGuest(host, "fabric.sh", [routeLines(nic)], firewall(nic));
    });
    const balancers = all("loadBalancer").map(async (balancer) => {
      const { host } = balancer.hidden;
      if (typeof host === "string") await inGuest(host, "balance.sh", [], haproxyConfig(balancer));
    });
    await Promise.all([...machines, ...balancers]);
  });
}
