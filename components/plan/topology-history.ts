// Pulumi serialises these functions into state, so they use no library.
import type { Problem } from "./problems";

export interface TopologyState {
  subnets: { subnet: string; podRange: string }[];
  /** The virtual IP while Bulkhead keeps it, or empty. */
  kept: string;
  /** The virtual IP, handed over or not, or empty. */
  declared: string;
  /** The hosts of controlPlaneEndpoint and externalEndpoint. */
  endpoints: string[];
}

interface Request {
  /** An older record has none. */
  topology?: TopologyState;
  fixed: Record<string, string>;
  nodes: { name: string; address: string; lost: boolean }[];
}

const numberOf = (text: string): number => text.split(/[./]/, 4).reduce((sum, octet) => sum * 256 + Number(octet), 0);
const sizeOf = (range: string): number => 2 ** (32 - Number(range.split("/")[1]));
const holds = (range: string, value: number): boolean =>
  value >= numberOf(range) && value < numberOf(range) + sizeOf(range);

/** Where the pod range of a node at `address` starts. It has none outside the subnets, or if another has its place. */
function podsOf(address: string, { topology, fixed }: Request): number | undefined {
  const subnets = topology?.subnets ?? [];
  const at = numberOf(address);
  const startIn = (subnet: string, podRange: string): number =>
    numberOf(podRange) + (at - numberOf(subnet)) * 2 ** (32 - Number(fixed.nodeCidrMaskSize));
  const extra = subnets.find(({ subnet }) => holds(subnet, at));
  if (extra) return startIn(extra.subnet, extra.podRange);
  if (!fixed.nodeSubnet || !holds(fixed.nodeSubnet, at)) return undefined;
  const start = startIn(fixed.nodeSubnet, fixed.podSubnet!);
  return subnets.some(({ podRange }) => holds(podRange, start)) ? undefined : start;
}

/** A node that leaves in this `up` counts too: its pods run until its drain. */
function subnetProblems(old: Request, next: Request): Problem[] {
  const moved = old.nodes.filter(
    ({ address, lost }) => !lost && podsOf(address, old) !== podsOf(address, { ...next, fixed: old.fixed }),
  );
  if (moved.length === 0) return [];
  const before = (old.topology?.subnets ?? []).map(({ subnet, podRange }) => `${subnet} with ${podRange}`);
  const message =
    `This would change or take away the pod range of ${moved.map(({ name }) => name).join(", ")}. ` +
    `Put back what it was (${before.join(", ") || "none"}), and remove those nodes in an \`up\` of their own first.`;
  return [{ key: "extraNodeSubnets", message }];
}

function virtualIpProblems(old: Request, next: Request): Problem[] {
  const kept = old.topology?.kept;
  if (!kept || next.topology?.declared === kept || !next.topology?.endpoints.includes(kept)) return [];
  const message =
    `An endpoint still names ${kept}, and nothing would answer there. Put it back. ` +
    "If something of yours is to take the address over, set virtualIp.handedOver: true for one `up` first.";
  return [{ key: "virtualIp", message }];
}

/** Holds a request against the last `up` that finished. */
export const reviewTopology = (old: Request, next: Request): Problem[] => [
  ...subnetProblems(old, next),
  ...virtualIpProblems(old, next),
];
