import { type Asset, type Edge, kindOf, nameOf } from "./assets";
import { ALL } from "./cluster";
import type { Graph } from "./graph";
import type { LostNode } from "./lost";
import type { Origin } from "./paths";

type EdgesFrom = Origin["edgesFrom"];

/** Whoever may change a pod can relabel it out of its set, and whoever may change a Node can taint it. */
function evictionScope({ to, class: power }: Edge): string | undefined {
  if (power === "modify-nodes") return ALL;
  return kindOf(to) === "evictions" || (power === "modify-pods" && kindOf(to) === "pods") ? nameOf(to) : undefined;
}

/** A node need not wait for a workload whose pods one of its own accounts may evict. */
function thefts(name: string, own: Edge[], graph: Graph, edgesFrom: EdgesFrom): Edge[] {
  const evictions = new Map<string | undefined, Edge & { holder: Asset }>();
  for (const { to: holder } of own.filter(({ to }) => kindOf(to) === "account"))
    for (const edge of edgesFrom(holder)) evictions.set(evictionScope(edge), { ...edge, holder });
  evictions.delete(undefined);
  if (evictions.size === 0) return [];
  const evictable = [...graph.cluster.workloads.values()].filter(
    ({ namespace, comesAtOnce }) => !comesAtOnce && (evictions.has(namespace) || evictions.has(ALL)),
  );
  return graph.attractedBy(name, evictable).map((workload) => {
    const { holder, how, grant, reviews } = evictions.get(workload.namespace) ?? evictions.get(ALL)!;
    const theft = `can offer itself, and as ${nameOf(holder)} ${how}`;
    return { to: `workload:${workload.name}`, how: theft, class: "steal-pods", grant, reviews };
  });
}

const withOwnEdges = (name: string, own: Edge[], edgesFrom: EdgesFrom): Origin => {
  const start: Asset = `kubelet:${name}`;
  return { name, start, edgesFrom: (asset) => (asset === start ? own : edgesFrom(asset)) };
};

export function liveOrigin(name: string, graph: Graph, edgesFrom: EdgesFrom): Origin {
  const own = edgesFrom(`kubelet:${name}`);
  return withOwnEdges(name, [...own, ...thefts(name, own, graph, edgesFrom)], edgesFrom);
}

/** Its pods are gone, so the API server can no longer confirm what they gave it. */
export function lostOrigin({ name, secrets, accounts }: LostNode, edgesFrom: EdgesFrom): Origin {
  const held = [...accounts.map((each): Asset => `account:${each}`), ...secrets.map((each): Asset => `secret:${each}`)];
  return withOwnEdges(
    name,
    held.map((to) => ({ to, how: "held" })),
    edgesFrom,
  );
}
