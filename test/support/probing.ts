// Clients that keep asking while a test changes the cluster.
import { setTimeout as sleep } from "node:timers/promises";
import semver from "semver";
import { ApiClient } from "./api-client";
import { eventually } from "./cluster";
import { budget, deployment, service } from "./workloads";

export async function untilWebAnswers(cluster, from) {
  await eventually(async () => cluster.on(from, `curl -fsm 2 ${(await cluster.get("service", "web")).spec.clusterIP}`));
}

/** Starts the Service `web`: two pods, apart if they can be, of which a drain must leave one. */
export async function startWeb(cluster, from) {
  const spread = {
    maxSkew: 1,
    topologyKey: "kubernetes.io/hostname",
    whenUnsatisfiable: "ScheduleAnyway",
    labelSelector: { matchLabels: { app: "web" } },
  };
  await cluster.apply(deployment("web", 2, { topologySpreadConstraints: [spread] }), service("web"), budget("web", 1));
  await cluster.kubectl("rollout", "status", "deployment/web");
  await untilWebAnswers(cluster, from);
}

/** Probes the Service `web` from a host, since its pods move, and expects every request to be answered. */
export async function whileProbing(cluster, from, work) {
  const { clusterIP } = (await cluster.get("service", "web")).spec;
  const probe = `while sleep 0.2; do curl -fso /dev/null -m 5 http://${clusterIP} && echo ok || echo "lost $? $(date +%T)"; done`;
  await cluster.on(
    from,
    `systemd-run --collect -u probe -p StandardOutput=truncate:/root/probe.log bash -c '${probe.replaceAll("$", "$$$$")}'`,
  );
  await work();
  await cluster.on(from, "systemctl stop probe");
  const results = (await cluster.on(from, "cat /root/probe.log")).split("\n");
  expect(results.length).toBeGreaterThan(50);
  expect(results.filter((result) => result !== "ok").slice(0, 10)).toEqual([]);
}

/** Versions only rise, so reading the kubelets first raises no false alarm. */
async function expectNoKubeletAhead(api: ApiClient) {
  const { items } = await api.call("/api/v1/nodes");
  const replies = await Promise.allSettled(api.servers.map((server) => api.at(server, "/version")));
  for (const [index, reply] of replies.entries()) {
    if (reply.status === "rejected") continue;
    const { gitVersion } = reply.value;
    for (const { metadata, status } of items) {
      const { kubeletVersion } = status.nodeInfo;
      if (semver.lte(semver.coerce(kubeletVersion)!, semver.coerce(gitVersion)!)) continue;
      throw new Error(`${metadata.name} runs ${kubeletVersion} while ${api.servers[index]} runs ${gitVersion}`);
    }
  }
}

/**
 * Every second, writes a ConfigMap, reads a Secret and compares the kubelets' versions with the API servers'.
 * Expects no failure, and gives the names of the ConfigMaps.
 */
export async function whileCallingApi(cluster, secretName, work, api = new ApiClient(cluster)) {
  const written: string[] = [];
  const failures: string[] = [];
  let working = true;

  async function write() {
    const name = `written-${Date.now()}`;
    await api.call("/api/v1/namespaces/default/configmaps", { metadata: { name } });
    written.push(name);
  }
  async function repeat(request) {
    for (; working; await sleep(1000)) {
      await request().catch((error) => failures.push(`${new Date().toISOString()} ${error.message}`));
    }
  }
  const read = () => api.call(`/api/v1/namespaces/default/secrets/${secretName}`);
  const clients = [write, read, () => expectNoKubeletAhead(api)].map(repeat);
  try {
    await work();
  } finally {
    working = false;
    await Promise.all(clients);
  }
  expect(failures.slice(0, 10)).toEqual([]);
  expect(written.length).toBeGreaterThan(5);
  return written;
}
