import type { Declaration, DeclaredNode } from "../../../components/plan/ledger";
import type { Inputs, Step } from "../preview";
import { markdown } from "../text";
import { type Account, type Change, changing, destructive, ordinary } from "./change";

const nodeSteps = ["prepare", "node", "resume", "admit", "settle"] as const;
type NodeSteps = Partial<Record<(typeof nodeSteps)[number], Step>>;

export interface ClusterDiff {
  name: string;
  /** As of the last `up` that finished, or failing that the last that started. */
  before?: Declaration;
  after?: Declaration;
  /** Every node that is declared now or was before, by an `up` that failed too. */
  nodeNames: string[];
}

function declarationIn(inputs: Inputs | undefined): Declaration | undefined {
  const declared = inputs?.declared as Declaration | undefined;
  return Array.isArray(declared?.nodes) ? declared : undefined;
}

/** Each cluster has a ledger, which says what is asked for. */
export function findClusters(steps: Step[]): ClusterDiff[] {
  return steps.flatMap((ledger) => {
    const name = /^(.+)-ledger$/s.exec(ledger.name)?.[1];
    const [asked, after] = [declarationIn(ledger.before), declarationIn(ledger.after)];
    if (name === undefined || !(asked ?? after)) return [];
    const before = declarationIn(steps.find((step) => step.name === `${name}-completed`)?.before) ?? asked;
    const nodes = [before, asked, after].flatMap((declared) => declared?.nodes ?? []);
    return { name, before, after, nodeNames: [...new Set(nodes.map((node) => node.name))] };
  });
}

export function describeCluster(cluster: ClusterDiff, steps: Step[]): Account {
  const byName = new Map(steps.filter((step) => !step.isComponent).map((step) => [step.name, step]));
  const find = (...parts: string[]): Step | undefined => byName.get([cluster.name, ...parts].join("-"));
  const changes = clusterChanges(cluster);
  const explained = [find("ledger"), find("completed"), find("found")];
  for (const node of cluster.nodeNames) {
    const own: NodeSteps = Object.fromEntries(nodeSteps.map((step) => [step, find(node, step)]));
    changes.push(...nodeChanges(cluster, node, own));
    explained.push(...Object.values(own));
  }
  return { changes, explained: explained.filter(changing) };
}

function clusterChanges({ name, before, after }: ClusterDiff): Change[] {
  if (!after) return [destructive("**Destroy** the cluster and all that it holds", name)];
  if (!before) return [ordinary(markdown`**Build** a Kubernetes ${after.kubernetesVersion} cluster`, name)];
  const changes = [];
  if (after.restoredFrom && after.restoredFrom !== before.restoredFrom) {
    changes.push(destructive(markdown`**Restore** snapshot ${after.restoredFrom}, losing all written since`, name));
  }
  if (after.encryptionKey !== before.encryptionKey) {
    changes.push(ordinary("**Rotate** the key that encrypts Secrets", name));
  }
  return changes;
}

function nodeChanges({ before, after }: ClusterDiff, name: string, steps: NodeSteps): Change[] {
  const [was, next] = [before, after].map((declared) => declared?.nodes.find((node) => node.name === name));
  if (!next && was?.lost) return [];
  if (!next) return [destructive(`**Drain, remove and wipe** ${kind(was)}`, name)];
  if (next.lost) {
    return was?.lost ? [] : [destructive(`**Remove** lost ${kind(next)}, with no drain and no contact`, name)];
  }

  const changes = changing(steps.node) ? [memberChange(next, was, before, after!, steps.node)] : [];
  const joins = steps.node?.op === "create";
  if (changing(steps.prepare) && !joins) {
    changes.push(ordinary("**Prepare** hosts again; containerd restarts if its settings changed", name));
  }
  if (before && [steps.admit, steps.settle].some(changing)) {
    changes.push(ordinary("**Apply** the roster, bindings, labels and taints through", name));
  }
  return changes;
}

function memberChange(
  next: DeclaredNode,
  was: DeclaredNode | undefined,
  before: Declaration | undefined,
  after: Declaration,
  step: Step,
): Change {
  if (!before || !was || was.lost || step.op === "create") return ordinary(`**Join** ${kind(next)}`, next.name);
  if (was.incarnation !== next.incarnation) return destructive(`**Wipe and rejoin** ${kind(next)}`, next.name);
  const work = [
    after.kubernetesVersion !== before.kubernetesVersion &&
      markdown`upgrade from ${before.kubernetesVersion} to ${after.kubernetesVersion}`,
    after.reboot !== before.reboot && after.reboot !== "" && "reboot",
  ].filter(Boolean);
  if (work.length > 0) return destructive(`**Drain** ${kind(next)} in turn, to ${work.join(" and ")}`, next.name);
  const services = next.role === "worker" ? "the kubelet restarts" : "the kubelet and control-plane pods restart";
  return ordinary(`**Reconfigure** ${kind(next)}; ${services} if settings or certificates changed`, next.name);
}

const kind = (node: DeclaredNode | undefined): string =>
  node?.role === "control-plane" ? "control planes" : "workers";
