// What root on a lab host can try on the network. Nodes go by their short names, and a pod by its name in `default`.
import { eventually } from "./cluster";
import { kubeletClient } from "./inspect";

export async function podAddress(cluster, name: string): Promise<string> {
  await cluster.kubectl("wait", `pod/${name}`, "--for=condition=Ready", "--timeout=600s");
  return (await cluster.get("pod", name)).status.podIP;
}

export const serviceAddress = async (cluster, name: string) => (await cluster.get("service", name)).spec.clusterIP;

/** A host, or with `pod` the network of the pod there that has this address. */
export interface Place {
  node: string;
  pod?: string;
}

/** Runs Bash with the host's programs. */
export function runAt(cluster, { node, pod }: Place, script: string): Promise<string> {
  if (!pod) return cluster.on(node, script);
  const enter = `for net in /run/netns/*; do
    if nsenter --net=$net ip -o address | grep -qF " ${pod}/"; then exec nsenter --net=$net bash; fi
  done; exit 1`;
  return cluster.on(node, enter, script);
}

/** Whether a TCP connection opens. */
export async function connects(cluster, from: Place, address: string, port: number) {
  return (await runAt(cluster, from, `timeout 3 bash -c ': </dev/tcp/${address}/${port}' && echo open; true`)) !== "";
}

/** Which of these `address:port`s a place can connect to, under the same keys. */
export async function reach(cluster, from: Place, targets: Record<string, string>) {
  const tries = Object.entries(targets).map(async ([name, target]) => {
    const [address, port] = target.split(":");
    return [name, await connects(cluster, from, address!, Number(port))];
  });
  return Object.fromEntries(await Promise.all(tries));
}

/** Targets for `reach`: the pod and Service that `serveOn` put on a node, that node's kubelet, the API and etcd. */
export async function clusterTargets(cluster, node: string, controlPlane = "cp1") {
  return {
    pod: `${await podAddress(cluster, node)}:8080`,
    service: `${await serviceAddress(cluster, node)}:80`,
    kubelet: `${cluster.node(node).address}:10250`,
    api: `${cluster.node(controlPlane).address}:6443`,
    etcd: `${cluster.node(controlPlane).address}:2379`,
  };
}

/** Whether a packet that names `sender` as its source gets into the pod `to`. It needs no answer. */
export async function forgeryArrives(cluster, from: Place, sender: string, to: Required<Place>) {
  const count = `add table ip trial; add chain ip trial in { type filter hook prerouting priority -400; };
    add rule ip trial in ip saddr ${sender} tcp dport 9 counter`;
  // The sender's address is rewritten on the way out, behind the back of this machine's own routes and guards.
  const forge = `add table ip forge; add chain ip forge early { type filter hook output priority -400; };
    add chain ip forge late { type filter hook postrouting priority 400; };
    add rule ip forge early tcp dport 9 notrack; add rule ip forge late tcp dport 9 ip saddr set ${sender}`;
  await runAt(cluster, to, `nft '${count}'`);
  await runAt(
    cluster,
    from,
    `nft '${forge}' || exit; timeout 1.5 bash -c ': </dev/tcp/${to.pod}/9'; nft delete table ip forge`,
  );
  return /packets [1-9]/.test(await runAt(cluster, to, "nft list table ip trial && nft delete table ip trial"));
}

/** Opens a watch of Services with a node's credential, and gives a way to read what has come through it. */
export async function holdWatch(cluster, node: string, controlPlane = "cp1") {
  const url = `https://${cluster.node(controlPlane).address}:6443/api/v1/services?watch=true`;
  await cluster.on(node, `systemd-run -q curl -skN --cert ${kubeletClient} -o /tmp/watched '${url}'`);
  const seen = (): Promise<string> => cluster.on(node, "cat /tmp/watched");
  await eventually(async () => expect(await seen()).toContain("kube-dns"), 20);
  return seen;
}

/** The status with which the API answers a token, asked from a control plane. */
export async function tokenStatus(cluster, token: string, controlPlane = "cp1") {
  const curl = "curl -sk -o /dev/null -w '%{http_code}' -H @- https://127.0.0.1:6443/api";
  return Number(await cluster.on(controlPlane, curl, `Authorization: Bearer ${token}`));
}

export const networkPolicy = (name: string, spec: object) => ({
  apiVersion: "networking.k8s.io/v1",
  kind: "NetworkPolicy",
  metadata: { name },
  spec,
});

/** Bulkhead's tables, routing rules, tunnel and running services on a host. */
export async function networkTraces(cluster, node: string) {
  const look = `nft list tables; ip rule; ip -br link; systemctl list-units --plain --no-legend --state=active,activating`;
  const lines = (await cluster.on(node, look)).split("\n");
  return lines.filter((line) => /bulkhead|kube-network-policies|lookup 21[34]/.test(line));
}

/** Whether, during `traffic`, a host's link brought in packets with a pod's address, and packets of WireGuard's. */
export async function onTheLink(cluster, node: string, traffic: () => Promise<unknown>) {
  const rules = ["ip saddr 10.244.0.0/16", "ip daddr 10.244.0.0/16", "udp dport 51820"]
    .map((match) => `add rule ip wire in iifname eth0 ${match} counter`)
    .join("; ");
  await cluster.on(
    node,
    `nft 'add table ip wire; add chain ip wire in { type filter hook prerouting priority -400; }; ${rules}'`,
  );
  await traffic();
  const listing = await cluster.on(node, "nft list table ip wire && nft delete table ip wire");
  const [from, to, tunnel] = [...listing.matchAll(/packets (\d+)/g)].map(([, count]) => Number(count) > 0);
  return { clear: from || to, encrypted: tunnel };
}

/** One `serveOn` pod fetches a megabyte from another, which takes packets of the full size. */
export async function expectBulkTransfer(cluster, from: string, to: string) {
  const inPod = (name, script) => cluster.kubectl("exec", name, "--", "sh", "-c", script);
  const sum = await inPod(to, "head -c 1000000 /dev/urandom | tee /tmp/www/bulk | md5sum");
  expect(await inPod(from, `wget -qO- -T20 http://${await podAddress(cluster, to)}:8080/bulk | md5sum`)).toBe(sum);
}

export const podMtu = async (cluster, name: string) =>
  Number(await cluster.kubectl("exec", name, "--", "cat", "/sys/class/net/eth0/mtu"));
