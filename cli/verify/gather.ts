import pLimit from "p-limit";
import type { InventoryNode } from "../../components/plan/inventory";
import { pathsToCluster } from "../blast-radius/analyse";
import { readObjects, reviewerOn } from "../blast-radius/read";
import { failureReason, type Remote, withRemote } from "../remote";
import { hostKinds, type KindLookup } from "../remote/kinds";
import type { ClusterOutputs } from "../stack";
import { adminTrouble, isControlPlane } from "./check";
import { withDeadline } from "./deadline";
import type { Evidence, HostEvidence, Observation } from "./evidence";
import { Facts, succeeded } from "./facts";
import { tryKubeconfig } from "./kubeconfig";
import { clusterRun, hostRuns, type Run } from "./runs";

export interface GatherOptions {
  proxyUrl?: string;
  warnDays: number;
  /** Seconds that one run may take. */
  timeout: number;
  parallel: number;
  /** Seconds that CoreDNS and kube-proxy get to start. */
  wait?: number;
  /** The Pulumi project's folder, for its own kinds of host. */
  cwd?: string;
}

const asError = (error: unknown): Error => (error instanceof Error ? error : new Error(String(error)));

export async function observe(remote: Remote, { script, settings }: Run, seconds: number): Promise<Observation> {
  try {
    const result = await withDeadline(remote.run(script, settings), seconds);
    return result.exitCode === 0
      ? Facts.parse(result.stdout)
      : new Error(`the probes failed: ${failureReason(result)}`);
  } catch (error) {
    return asError(error);
  }
}

/** Probes several nodes at once. No node's trouble stops the others. */
export async function gather(
  { inventory, kubeconfig }: ClusterOutputs,
  { proxyUrl, warnDays, timeout, parallel, wait = 0, cwd }: GatherOptions,
  kindNamed: KindLookup = hostKinds(cwd),
): Promise<Evidence> {
  // A node that waited out its whole timeout would report nothing at all.
  const hostRun = hostRuns(inventory, Math.min(wait, timeout / 2));

  async function askCluster(remote: Remote, node: InventoryNode): Promise<Observation> {
    const observed = await observe(remote, clusterRun(inventory, node), timeout);
    if (observed instanceof Error) return new Error(`${node.name}: ${observed.message}`);
    if (!observed.has("list-nodes")) return new Error(`${node.name}: /etc/kubernetes/admin.conf cannot be read`);
    const answer = observed.answer("list-nodes");
    return succeeded(answer) ? observed : new Error(`${node.name}: ${adminTrouble(answer)}`);
  }

  async function findPaths(remote: Remote, node: InventoryNode): Promise<Evidence["pathsToCluster"]> {
    const { clusterId } = inventory;
    const work = readObjects(remote, clusterId).then((objects) =>
      pathsToCluster(objects, reviewerOn(remote, clusterId)),
    );
    return withDeadline(work, timeout).catch((error) => new Error(`${node.name}: ${asError(error).message}`));
  }

  // Control planes take turns in the order in which they finish, until one has answered. A dead one never queues.
  let cluster = Promise.resolve<Observation>(new Error("no control plane could be reached"));
  let paths: Evidence["pathsToCluster"] | undefined;
  async function probe(node: InventoryNode): Promise<HostEvidence> {
    const kind = await kindNamed(node.access.kind);
    const askPlatform = async (): Promise<string[]> => [...(await kind.leftovers!(node.access))];
    const work = async (remote: Remote): Promise<HostEvidence> => {
      const observed = await observe(remote, hostRun(node, kind.retention), timeout);
      if (isControlPlane(node) && observed instanceof Facts) {
        cluster = cluster.then(async (earlier) => {
          const facts = earlier instanceof Facts ? earlier : await askCluster(remote, node);
          if (facts instanceof Facts && !(paths instanceof Map)) paths = await findPaths(remote, node);
          return facts;
        });
        await cluster;
      }
      const leftovers = kind.leftovers && (await withDeadline(askPlatform(), timeout).catch(asError));
      return { node, observed, retention: kind.retention, leftovers };
    };
    return withRemote(node.access, work, (access) => kind.connect(access));
  }

  const limit = pLimit(parallel);
  const [hosts, tried] = await Promise.all([
    Promise.all(
      inventory.nodes.map((node) => limit(probe, node).catch((error) => ({ node, observed: asError(error) }))),
    ),
    tryKubeconfig(kubeconfig, proxyUrl).catch(asError),
  ]);
  const facts = await cluster;
  // Paths are looked for wherever the cluster has answered.
  return {
    inventory,
    hosts,
    cluster: facts,
    pathsToCluster: paths ?? asError(facts),
    kubeconfig: tried,
    now: new Date(),
    warnDays,
  };
}
