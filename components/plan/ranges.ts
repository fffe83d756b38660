import ipaddr from "ipaddr.js";
import type { Problem } from "./problems";

export interface ExtraSubnet {
  subnet: string;
  podRange: string;
}

export interface Ranges {
  nodeSubnet: string;
  extraNodeSubnets?: ExtraSubnet[];
  podSubnet: string;
  serviceSubnet: string;
  nodeCidrMaskSize: number;
}

export const toNumber = (address: string): number => Buffer.from(ipaddr.IPv4.parse(address).octets).readUInt32BE();

export function toAddress(value: number): string {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes.join(".");
}

export const prefixOf = (range: string): number => ipaddr.IPv4.parseCIDR(range)[1];
export const sizeOf = (range: string): number => 2 ** (32 - prefixOf(range));
export const startOf = (range: string): number => toNumber(ipaddr.IPv4.networkAddressFromCIDR(range).toString());

export const contains = (range: string, address: string): boolean =>
  ipaddr.IPv4.parse(address).match(ipaddr.IPv4.parseCIDR(range));

export const overlap = (a: string, b: string): boolean =>
  contains(a, toAddress(startOf(b))) || contains(b, toAddress(startOf(a)));

export const extraSubnetOf = (address: string, { extraNodeSubnets }: Partial<Ranges>): ExtraSubnet | undefined =>
  extraNodeSubnets?.find(({ subnet }) => contains(subnet, address));

/**
 * A node's pods take the place in podSubnet that it has in nodeSubnet, so every node can route to future ones. An extra
 * subnet maps to its podRange in the same way.
 */
export function podRangeOf(
  address: string,
  ranges: Pick<Ranges, "nodeSubnet" | "podSubnet"> & Partial<Ranges>,
): string {
  const { nodeSubnet, podSubnet, nodeCidrMaskSize = 24 } = ranges;
  const { subnet, podRange } = extraSubnetOf(address, ranges) ?? { subnet: nodeSubnet, podRange: podSubnet };
  const place = toNumber(address) - startOf(subnet);
  return `${toAddress(startOf(podRange) + place * 2 ** (32 - nodeCidrMaskSize))}/${nodeCidrMaskSize}`;
}

export function rangeProblems(ranges: Partial<Ranges>, routed: boolean): Problem[] {
  const problems: Problem[] = [];
  const pairs = [
    ["podSubnet", "serviceSubnet"],
    ["podSubnet", "nodeSubnet"],
    ["serviceSubnet", "nodeSubnet"],
  ] as const;
  for (const [key, other] of pairs) {
    const [a, b] = [ranges[key], ranges[other]];
    if (a && b && overlap(a, b)) problems.push({ key, message: `${a} overlaps ${other} ${b}. Move one of them.` });
  }
  const { nodeSubnet, podSubnet, serviceSubnet, nodeCidrMaskSize } = ranges;
  if (serviceSubnet && (prefixOf(serviceSubnet) > 28 || prefixOf(serviceSubnet) < 12)) {
    problems.push({ key: "serviceSubnet", message: "Too small or too large. Use a range from /12 to /28." });
  }
  if (routed && nodeSubnet && prefixOf(nodeSubnet) < 20) {
    const message = "Too large: each node holds a route for every address in it. Use a /20 or smaller.";
    problems.push({ key: "nodeSubnet", message });
  } else if (podSubnet && nodeCidrMaskSize) {
    const places = routed && nodeSubnet ? sizeOf(nodeSubnet) : 1;
    const needed = nodeCidrMaskSize - Math.log2(places);
    if (prefixOf(podSubnet) > needed) {
      const message = `Too small for ${places} node ranges of /${nodeCidrMaskSize}. Use a /${needed} or larger.`;
      problems.push({ key: "podSubnet", message });
    } else if (nodeCidrMaskSize - prefixOf(podSubnet) > 16) {
      problems.push({
        key: "podSubnet",
        message: `Too large for kubeadm. Use a /${nodeCidrMaskSize - 16} or smaller.`,
      });
    }
  }
  return problems;
}

export function addressProblem(address: string, ranges: Partial<Ranges>): string | undefined {
  for (const key of ["podSubnet", "serviceSubnet"] as const) {
    const range = ranges[key];
    if (range && contains(range, address)) return `${address} lies in ${key} ${range}. Move that range.`;
  }
  const { nodeSubnet } = ranges;
  if (!nodeSubnet) return undefined;
  const extra = extraSubnetOf(address, ranges)?.subnet;
  const subnet = extra ?? nodeSubnet;
  const place = toNumber(address) - startOf(subnet);
  if (place > 0 && place < sizeOf(subnet) - 1) return undefined;
  const elsewhere = contains(subnet, address) ? "" : ", or name its subnet in extraNodeSubnets";
  return `${address} is not a host address in ${extra ?? `nodeSubnet ${nodeSubnet}`}. Use one that is${elsewhere}.`;
}
