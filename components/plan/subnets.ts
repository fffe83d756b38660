// Nodes outside nodeSubnet. Each further subnet names its own part of podSubnet, so none depends on another or on order.
import { z } from "zod";
import { address, cidr } from "./fields";
import type { PlannedNode } from "./nodes";
import type { Problem } from "./problems";
import { contains, type ExtraSubnet, overlap, podRangeOf, prefixOf, sizeOf, startOf, toAddress } from "./ranges";
import type { ClusterSettings } from "./settings";

export const extraNodeSubnetsSchema = z
  .array(
    z.strictObject({
      subnet: cidr.describe("Holds nodes that routers connect to the others. Needs WireGuard."),
      podRange: cidr.describe("The part of `podSubnet` for their pods, with a node's range for each address."),
    }),
  )
  .max(64, "Give at most 64 subnets.");

type Ranges = Pick<ClusterSettings, "podSubnet" | "serviceSubnet" | "nodeCidrMaskSize"> & { nodeSubnet: string };

/** A part of podSubnet that is spoken for. */
interface Claim {
  range: string;
  owner: string;
}

export const extraSubnetsOf = ({ extraNodeSubnets = [] }: Partial<ClusterSettings>): string[] =>
  extraNodeSubnets.map(({ subnet }) => subnet);

export const nodeSubnetsOf = (settings: Partial<ClusterSettings>): string[] =>
  [settings.nodeSubnet ?? [], extraSubnetsOf(settings)].flat();

export const knownAddress = (node: Partial<PlannedNode>): string | undefined => address.safeParse(node.address).data;

/** From the top, since nodeSubnet's own ranges start at the bottom. */
function freeRange(podSubnet: string, prefix: number, claims: Claim[]): string | undefined {
  const size = 2 ** (32 - prefix);
  for (let start = startOf(podSubnet) + sizeOf(podSubnet) - size; start >= startOf(podSubnet); start -= size) {
    const range = `${toAddress(start)}/${prefix}`;
    if (!claims.some((claim) => overlap(claim.range, range))) return range;
  }
  return undefined;
}

function podRangeProblem({ subnet, podRange }: ExtraSubnet, ranges: Ranges, claims: Claim[]): string | undefined {
  const { podSubnet, nodeCidrMaskSize } = ranges;
  const prefix = nodeCidrMaskSize - (32 - prefixOf(subnet));
  const cause = (): string | undefined => {
    if (prefixOf(podRange) !== prefix) return `${subnet} takes ${sizeOf(subnet)} node ranges of /${nodeCidrMaskSize}.`;
    if (!overlap(podSubnet, podRange) || prefix < prefixOf(podSubnet)) return `${podRange} is not within podSubnet.`;
    const claim = claims.find(({ range }) => overlap(range, podRange));
    return claim && `${podRange} overlaps ${claim.range}, which holds the pods of ${claim.owner}.`;
  };
  const found = cause();
  if (!found) return undefined;
  const free = freeRange(podSubnet, prefix, claims);
  if (free) return `${found} Use ${free}, which is free.`;
  return `${found} podSubnet ${podSubnet} has no room for ${subnet}. Name a smaller part of that subnet, which holds just its nodes.`;
}

function subnetProblem(subnet: string, others: [name: string, range: string][]): string | undefined {
  if (prefixOf(subnet) > 30) return `${subnet} has no host address. Use a /30 or larger.`;
  const other = others.find(([, range]) => overlap(range, subnet));
  return other && `${subnet} overlaps ${other.join(" ")}. Give subnets that lie apart.`;
}

function networkProblem({ podNetwork }: Partial<ClusterSettings>): string | undefined {
  if (podNetwork?.type === "none") {
    return "With podNetwork.type: none, nodes may be anywhere that your CNI reaches. Remove this and nodeSubnet.";
  }
  if (podNetwork?.encryption !== "none") return undefined;
  return "Routers do not know the pods' addresses, so these need a tunnel. Set podNetwork.encryption: wireguard.";
}

export function subnetProblems(settings: Partial<ClusterSettings>, nodes: Partial<PlannedNode>[]): Problem[] {
  const { extraNodeSubnets = [], nodeSubnet, podSubnet, serviceSubnet, nodeCidrMaskSize } = settings;
  if (extraNodeSubnets.length === 0) return [];
  const unfit = networkProblem(settings);
  const problems: Problem[] = unfit ? [{ key: "extraNodeSubnets", message: unfit }] : [];
  if (!nodeSubnet || !podSubnet || !serviceSubnet || !nodeCidrMaskSize) return problems;

  const ranges = { nodeSubnet, podSubnet, serviceSubnet, nodeCidrMaskSize };
  const taken = Object.entries({ nodeSubnet, podSubnet, serviceSubnet });
  const claims = nodes.flatMap((node): Claim[] => {
    const at = knownAddress(node);
    // A podSubnet that is too small for nodeSubnet is reported elsewhere.
    const fits = prefixOf(podSubnet) <= nodeCidrMaskSize - (32 - prefixOf(nodeSubnet));
    return at && fits && contains(nodeSubnet, at)
      ? [{ range: podRangeOf(at, ranges), owner: `the node at ${at}` }]
      : [];
  });
  extraNodeSubnets.forEach((extra, index) => {
    const key = `extraNodeSubnets[${index}]`;
    const ofSubnet = subnetProblem(extra.subnet, taken);
    const ofPods = !ofSubnet && podRangeProblem(extra, ranges, claims);
    if (ofSubnet) problems.push({ key: `${key}.subnet`, message: ofSubnet });
    if (ofPods) problems.push({ key: `${key}.podRange`, message: ofPods });
    taken.push([key, extra.subnet]);
    if (!ofSubnet && !ofPods) claims.push({ range: extra.podRange, owner: extra.subnet });
  });
  return problems;
}
