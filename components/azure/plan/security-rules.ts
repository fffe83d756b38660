import type { SubnetSettings } from "./fleet";
import { API_PORT, type AzureSettings } from "./settings";
import type { Role } from "../../plan/inventory";

export interface SecurityRule {
  name: string;
  priority: number;
  direction: "Inbound";
  access: "Allow" | "Deny";
  protocol: "Tcp" | "*";
  sourceAddressPrefix?: string;
  sourceAddressPrefixes?: string[];
  sourcePortRange: "*";
  destinationAddressPrefix: string;
  destinationPortRange: string;
}

/** A service tag, or ranges. */
type Source = string | string[];

/**
 * Azure's own rules admit the whole virtual network, its peers included, so these end by denying everything. The cloud
 * controller numbers its rules from 500.
 */
export function securityRules(
  role: Role,
  azure: AzureSettings,
  { nodeSubnet, podSubnet }: SubnetSettings,
): SecurityRule[] {
  const rule = (
    priority: number,
    name: string,
    access: "Allow" | "Deny",
    from: Source,
    port: string,
    to: string,
  ): SecurityRule => ({
    name,
    priority,
    direction: "Inbound",
    access,
    protocol: port === "*" ? "*" : "Tcp",
    ...(Array.isArray(from) ? { sourceAddressPrefixes: from } : { sourceAddressPrefix: from }),
    sourcePortRange: "*",
    destinationAddressPrefix: to,
    destinationPortRange: port,
  });
  const forRole =
    role === "control-plane"
      ? [
          rule(300, "allow-api", "Allow", azure.api.allowedRanges ?? "VirtualNetwork", String(API_PORT), nodeSubnet),
          rule(310, "allow-api-probe", "Allow", "AzureLoadBalancer", String(API_PORT), nodeSubnet),
        ]
      : [
          rule(300, "allow-node-ports", "Allow", azure.nodePortRanges, "30000-32767", nodeSubnet),
          // A Service's probe goes to its node port, or to a port that an annotation names.
          rule(310, "allow-probes", "Allow", azure.cloudProvider ? "AzureLoadBalancer" : [], "*", nodeSubnet),
        ];
  return [
    rule(100, "allow-ssh", "Allow", azure.sshRanges, "22", nodeSubnet),
    // Also from other nodes. A pod's own port 22 is not sshd, and stays open to the cluster.
    rule(200, "deny-ssh", "Deny", "*", "22", nodeSubnet),
    ...forRole,
    rule(400, "allow-cluster", "Allow", [nodeSubnet, podSubnet], "*", "*"),
    rule(4096, "deny-the-rest", "Deny", "*", "*", "*"),
  ].filter(({ sourceAddressPrefixes }) => sourceAddressPrefixes?.length !== 0);
}
