// What must hold after every move.
import { ApiClient } from "../api-client";
import { eventually } from "../cluster";
import { etcdMembers, storedSecret } from "../inspect";
import { filesWithCredentials, learnEnrolmentKeys } from "./credentials";
import type { Walk } from "./walk";

const release = (version: string) => /\d+\.\d+\.\d+/.exec(version)?.[0];

/** Through each API server, since each has keys of its own. */
async function expectSecrets({ cluster, secrets, undone, controlPlanes }: Walk, api: ApiClient) {
  for (const server of api.servers) {
    const { items } = await api.at(server, "/api/v1/namespaces/default/secrets");
    const values = new Map(items.map(({ metadata, data }) => [metadata.name, atob(data.value)]));
    expect({ server, lost: secrets.filter((name) => values.get(name) !== name) }).toEqual({ server, lost: [] });
    expect({ server, back: undone.filter((name) => values.has(name)) }).toEqual({ server, back: [] });
  }
  const oldest = await storedSecret(cluster, controlPlanes[0], secrets[0]);
  expect(oldest).toMatch(new RegExp(`^k8s:enc:secretbox:v1:key${cluster.config.encryptionKey ?? 1}:`));
}

/** Only a voting member with a quorum behind it answers this. */
async function expectEtcd({ cluster, controlPlanes }: Walk) {
  for (const host of controlPlanes) expect(await etcdMembers(cluster, host)).toEqual(controlPlanes.toSorted());
}

async function expectNodes({ cluster, nodes, short }: Walk, api: ApiClient) {
  const { kubernetesVersion, kubelet } = cluster.config;
  const found = (await api.call("/api/v1/nodes")).items.map(({ metadata, spec, status }) => [
    short(metadata.name),
    {
      ready: status.conditions?.find(({ type }) => type === "Ready")?.status,
      cordoned: spec.unschedulable ?? false,
      version: release(status.nodeInfo.kubeletVersion),
      maxPods: Number(status.capacity?.pods),
      label: metadata.labels?.walk,
      taints: (spec.taints ?? []).filter(({ key }) => key === "walk"),
    },
  ]);
  const declared = nodes.map((host) => {
    const { labels, taints = [] } = cluster.node(host);
    const maxPods = kubelet.maxPods ?? 110;
    return [host, { ready: "True", cordoned: false, version: kubernetesVersion, maxPods, label: labels?.walk, taints }];
  });
  expect(Object.fromEntries(found)).toEqual(Object.fromEntries(declared));
  for (const server of api.servers)
    expect(release((await api.at(server, "/version")).gitVersion)).toBe(kubernetesVersion);
}

/** Asks the running processes and the kernel, not the files that Bulkhead writes for them. */
async function expectHostSettings({ cluster, controlPlanes }: Walk, host: string) {
  const { apiServer, httpProxy, podNetwork, authorizedKeys } = cluster.config;
  const readings = [
    "pgrep -ax kube-apiserver | grep -oP -- '--event-ttl=\\K\\S+'",
    "grep -z ^NO_PROXY= /proc/$(systemctl show -P MainPID containerd)/environ | grep -aoE 'move-[0-9]+[.]test'",
    "nft list table ip bulkhead | grep -oP 'daddr \\K\\S+ tcp dport \\d+(?= drop)' | sed 's/ tcp dport /:/'",
    "cat /home/ops/.ssh/authorized_keys | grep -v '^#'",
  ];
  const printed = await cluster.on(host, readings.map((reading) => `echo $(${reading})`).join("\n"));
  const [eventTtl, noProxy, blocked, keys] = printed.split("\n");
  expect({ host, eventTtl, noProxy, blocked, keys }).toEqual({
    host,
    eventTtl: (controlPlanes.includes(host) && apiServer?.extraArgs["event-ttl"]) || "",
    noProxy: httpProxy?.noProxy.at(-1) ?? "",
    blocked: podNetwork?.blockedAddresses[0] ?? "",
    keys: authorizedKeys.ops[0] ?? "",
  });
}

export async function expectWiped({ cluster }: Walk, host: string) {
  const files = await cluster.on(host, "find /etc/kubernetes /var/lib/etcd -type f -size +0; true");
  expect({ host, files }).toEqual({ host, files: "" });
}

async function expectAsDeclared(walk: Walk) {
  const api = new ApiClient(walk.cluster);
  // A host whose power was cut may still be starting, if no later step had to wait for it.
  await eventually(async () => {
    await expectEtcd(walk);
    await expectNodes(walk, api);
    await Promise.all(walk.nodes.map((host) => expectHostSettings(walk, host)));
  }, 180);
  await eventually(() => walk.writeSecret(`after-move-${walk.move}`), 60);
  await eventually(() => expectSecrets(walk, api), 30);
  await eventually(async () => expect(await filesWithCredentials(walk)).toEqual([]), 30);
}

/** Also switches off the hosts that have left, once they are seen to be clean. */
export async function checkCluster(walk: Walk, { verify }: { verify: boolean }) {
  const { cluster } = walk;
  expect(await learnEnrolmentKeys(walk)).toEqual([]);
  await expectAsDeclared(walk);
  for (const host of [...walk.running].filter((host) => !walk.nodes.includes(host))) {
    await expectWiped(walk, host);
    await walk.switchOff(host);
  }
  await (verify ? cluster.expectSound() : cluster.expectCleanPreview());
}
