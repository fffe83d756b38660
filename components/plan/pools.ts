// What differs from node to node, by the pool that each is in.
import { z } from "zod";
import { kubeletSchema, likelySpelling } from "./component-config";
import { digest } from "./digest";
import { dnsName } from "./fields";
import { labelsSchema, taintsSchema } from "./labels";
import type { NodeSettings } from "./nodes";
import { refuse } from "./problems";
import { registryCaFiles, registryLogins, registryProblems } from "./registries";
import type { ClusterSettings } from "./settings";
import { sysctlLines, sysctlsSchema } from "./sysctls";

// Bulkhead readies hosts and add-ons by these, so they are the same everywhere.
const clusterWide = [
  "clusterDNS",
  "clusterDomain",
  "failCgroupV1",
  "failSwapOn",
  "healthzPort",
  "port",
  "staticPodPath",
];

const poolSchema = z.strictObject({
  kubelet: kubeletSchema
    .superRefine((fields, context) => {
      const message = "This holds for the whole cluster. Move it to the top-level `kubelet`.";
      for (const field of clusterWide)
        if (field in fields) context.addIssue({ code: "custom", path: [field], message });
    })
    .describe("KubeletConfiguration fields, merged into the cluster's."),
  labels: labelsSchema.default({}).describe("Node labels. A node's own win."),
  taints: taintsSchema.optional().describe("`key`, `value`, `effect`. A node's own are added."),
  sysctls: sysctlsSchema.describe("Kernel settings, merged into the cluster's."),
});

export const poolsSchema = z.record(dnsName, poolSchema).default({});

type Pool = z.output<typeof poolSchema>;
type Member = Pick<NodeSettings, "pool">;

const poolOf = ({ pools }: ClusterSettings, { pool = "" }: Member): Partial<Pool> =>
  Object.hasOwn(pools, pool) ? pools[pool]! : {};

export function withPoolLabelsAndTaints(settings: ClusterSettings, node: NodeSettings): NodeSettings {
  const { labels, taints } = poolOf(settings, node);
  const inherited = taints?.filter(
    ({ key, effect }) => !node.taints?.some((own) => own.key === key && own.effect === effect),
  );
  return {
    ...node,
    labels: { ...labels, ...node.labels },
    ...(inherited && { taints: [...inherited, ...(node.taints ?? [])] }),
  };
}

const reserved = { cpu: "100m", memory: "256Mi", pid: "1000" };
const reservations = { kubeReserved: reserved, systemReserved: reserved };

/** What a node's kubelet has beyond the cluster's config. Less room could evict pods, so an older cluster has to ask. */
export function kubeletPatch(settings: ClusterSettings, node: Member, edition: number = 1): Record<string, unknown> {
  const own = poolOf(settings, node).kubelet;
  const given = { ...settings.kubelet, ...own };
  const reservesByHand = [...Object.keys(reservations), "reservedMemory"].some((field) => field in given);
  return { ...((settings.reserveForSystem ?? edition > 1) && !reservesByHand && reservations), ...own };
}

function hostFiles(settings: ClusterSettings, node: Member): Record<string, string> {
  const sysctls = sysctlLines({ ...settings.sysctls, ...poolOf(settings, node).sysctls });
  return { ...(sysctls && { "sysctls.conf": `${sysctls}\n` }), ...registryCaFiles(settings.registries, node.pool) };
}

function kubeletFiles(settings: ClusterSettings, node: Member, edition?: number): Record<string, string> {
  const patch = kubeletPatch(settings, node, edition);
  // Settings that held an output have not been through the checks across keys.
  refuse(registryProblems(settings));
  const logins = registryLogins(settings.registries, node.pool);
  return {
    ...(Object.keys(patch).length > 0 && { "kubelet-patch.json": JSON.stringify(patch) }),
    ...(logins && { "registry-logins.json": logins }),
  };
}

/** What `prepare` is sent. The kubelet's take effect in the node's turn, and the others at once. */
export const poolFiles = (settings: ClusterSettings, node: Member, edition?: number): Record<string, string> => ({
  ...hostFiles(settings, node),
  ...kubeletFiles(settings, node, edition),
});

export const hostDigestName = (node: string): string => `host ${node}`;
export const kubeletDigestName = (node: string): string => `kubelet ${node}`;

/** By node, so that an edit to a pool, or a move to another, reaches no node besides. Either edition may be the cluster's. */
export function poolDigests(settings: ClusterSettings, nodes: NodeSettings[], salt: string): Record<string, string> {
  return Object.fromEntries(
    nodes.flatMap((node) => [
      [hostDigestName(node.name), digest(hostFiles(settings, node))],
      [kubeletDigestName(node.name), digest(salt, kubeletFiles(settings, node, 1), kubeletPatch(settings, node, 2))],
    ]),
  );
}

/** Only a warning, since a pool may be empty for a while. */
export function emptyPoolWarnings({ pools, registries }: ClusterSettings, nodes: Member[]): string[] {
  const named = [
    ...Object.keys(pools).map((pool) => ["pools", pool]),
    ...Object.entries(registries).flatMap(([name, entry]) =>
      (entry.pools ?? []).map((pool) => [`registries["${name}"].pools`, pool]),
    ),
  ];
  return named
    .filter(([, pool]) => !nodes.some((node) => node.pool === pool))
    .map(([key, pool]) => `${key}: no node has \`pool: ${pool}\`, so this does nothing. Check the spelling.`);
}

/** A pool needs no entry in `pools`, but one whose name is nearly an entry's is likely a slip. */
export function misspeltPoolWarnings({ pools }: ClusterSettings, nodes: Member[]): string[] {
  const withoutEntry = nodes.flatMap(({ pool }) => (pool && !Object.hasOwn(pools, pool) ? pool : []));
  return [...new Set(withoutEntry)].flatMap((pool) => {
    const meant = likelySpelling(pool, Object.keys(pools));
    return meant ? `A node has \`pool: ${pool}\`, which has no entry in pools. Did you mean ${meant}?` : [];
  });
}
