import type { Declaration, DeclaredNode } from "../../../components/plan/ledger";
import { type Inputs, nameInUrn, type Step } from "../preview";
import { markdown } from "../text";
import { type Explanation, type Change, changing, destructive, ordinary } from "./change";
import { rotatesTrust, trustChanges } from "./trust";

const nodeSteps = ["install", "prepare", "node", "kubelet", "resume", "admit", "settle", "trust", "distrust"] as const;
type NodeSteps = Partial<Record<(typeof nodeSteps)[number], Step>>;

export interface ClusterDiff {
  name: string;
  /** As of the last `up` that finished, or failing that the last that started. */
  before?: Declaration;
  /** As of the last `up` that started. */
  asked?: Declaration;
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
    return { name, before, asked, after, nodeNames: [...new Set(nodes.map((node) => node.name))] };
  });
}

export const isMember = (declared: Declaration | undefined, name: string): boolean =>
  declared?.nodes.some((node) => node.name === name && !node.lost) ?? false;

export function describeCluster(cluster: ClusterDiff, steps: Step[]): Explanation {
  const byName = new Map(steps.filter((step) => !step.isComponent).map((step) => [step.name, step]));
  const find = (...parts: string[]): Step | undefined => byName.get([cluster.name, ...parts].join("-"));
  const nodes = cluster.nodeNames.map((name) => {
    const own: NodeSteps = Object.fromEntries(nodeSteps.map((step) => [step, find(name, step)]));
    return { name, own };
  });
  const restores = [cluster.before, cluster.after].map((declared) => `found_${declared?.restoredFrom}`);
  return {
    changes: [
      ...clusterChanges(cluster),
      ...trustChanges(cluster.name, cluster.before, cluster.after),
      ...nodes.flatMap(({ name, own }) => membershipChange(cluster, name, own) ?? []),
      ...nodes.flatMap(({ name, own }) => (isMember(cluster.after, name) ? upkeep(cluster, name, own) : [])),
    ],
    explained: [
      ...["ledger", "committed", "completed", "found", ...restores].map((name) => find(name)),
      ...nodes.flatMap(({ own }) => Object.values(own)),
      ...passingIdentities(cluster, steps),
      ...(rotatesTrust(cluster.before, cluster.after) ? certificatesOf(cluster, steps) : []),
    ].filter(changing),
  };
}

/** The keys and certificates that come and go with a node. */
function passingIdentities({ name }: ClusterDiff, steps: Step[]): Step[] {
  const identities = steps.filter(
    ({ type, op, parent }) =>
      type === "bulkhead:index:NodeIdentity" && ["create", "delete"].includes(op) && nameInUrn(parent) === name,
  );
  const urns = new Set(identities.map(({ urn }) => urn));
  return steps.filter(({ parent }) => urns.has(parent));
}

/** Those of the cluster itself, its PKI and its nodes. */
function certificatesOf({ name }: ClusterDiff, steps: Step[]): Step[] {
  const owners = steps.filter(
    (step) => step.type.startsWith("bulkhead:index:") && [step.name, nameInUrn(step.parent)].includes(name),
  );
  const urns = new Set(owners.map(({ urn }) => urn));
  return steps.filter(({ type, parent }) => type.startsWith("tls:") && urns.has(parent));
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

function membershipChange({ before, asked, after }: ClusterDiff, name: string, steps: NodeSteps): Change | undefined {
  const [was, begun, next] = [before, asked, after].map((declared) =>
    declared?.nodes.find((node) => node.name === name),
  );
  if (!after || !next || next.lost) {
    if ((was ?? begun)?.lost) return undefined;
    if (next) return destructive(`**Remove** lost ${kind(next)}, with no drain and no contact`, name);
    if (steps.node) return destructive(`**Drain, remove and wipe** ${kind(was ?? begun)}`, name);
    if (steps.prepare) return destructive(`**Wipe** ${kind(was ?? begun)} that never finished joining`, name);
    return ordinary(`**Forget** ${kind(was ?? begun)} that were never prepared, with no contact`, name);
  }
  if (!changing(steps.node)) return undefined;
  if (!before || !was || was.lost || steps.node.op === "create") return ordinary(`**Join** ${kind(next)}`, name);
  if (was.incarnation !== next.incarnation) return destructive(`**Wipe and rejoin** ${kind(next)}`, name);
  const work = [
    after.kubernetesVersion !== before.kubernetesVersion &&
      markdown`upgrade from ${before.kubernetesVersion} to ${after.kubernetesVersion}`,
    after.reboot !== before.reboot && after.reboot !== "" && "reboot",
  ].filter(Boolean);
  if (work.length > 0) return destructive(`**Drain** ${kind(next)} in turn, to ${work.join(" and ")}`, name);
  const services = next.role === "worker" ? "the kubelet restarts" : "the kubelet and control-plane pods restart";
  return ordinary(`**Reconfigure** ${kind(next)}; ${services} if settings or certificates changed`, name);
}

function upkeep({ before }: ClusterDiff, name: string, steps: NodeSteps): Change[] {
  // An SSH host does the work in `install`, and its `prepare` holds only the reset.
  const { install: prepare = steps.prepare, admit, settle } = steps;
  if (!isMember(before, name)) return [];
  return [
    changing(prepare) && "**Prepare** hosts again; containerd restarts, in turn, if its settings changed",
    [admit, settle].some(changing) && "**Apply** the roster, bindings, labels and taints through",
  ].flatMap((what) => (what ? ordinary(what, name) : []));
}

const kind = (node: DeclaredNode | undefined): string =>
  node?.role === "control-plane" ? "control planes" : "workers";
