import { setTimeout as sleep } from "node:timers/promises";
import { execOnHost, type LabHost } from "../lab";
import type { Build } from "./compare";
import { seconds } from "./measure";

async function get([controlPlane]: LabHost[], ...query: string[]): Promise<string> {
  const kubectl = ["kubectl", "--kubeconfig", "/etc/kubernetes/admin.conf", "--namespace", "kube-system"];
  return (await execOnHost(controlPlane!.name, [...kubectl, "get", ...query])).stdout;
}

async function untilOnePerHost(hosts: LabHost[], query: string[], ready: RegExp): Promise<void> {
  for (const deadline = Date.now() + 600_000; Date.now() < deadline; await sleep(300)) {
    if ((await get(hosts, ...query)).match(ready)?.length === hosts.length) return;
  }
  throw new Error(`The ${query[0]} did not become Ready.`);
}

const proxies = ["pods", "-l", "k8s-app=kube-proxy"];
const readySince = '.status.conditions[?(@.type=="Ready")].lastTransitionTime';

async function fieldOf(hosts: LabHost[], query: string[], path: string): Promise<string[]> {
  return (await get(hosts, ...query, "-o", `jsonpath={.items[*]${path}}`)).split(" ").filter(Boolean);
}

/** From the first worker on, by the times that the cluster itself has kept. */
async function longestPause(hosts: LabHost[]): Promise<number> {
  const registered = await fieldOf(
    hosts,
    ["nodes", "-l", "!node-role.kubernetes.io/control-plane"],
    ".metadata.creationTimestamp",
  );
  const ready = [...(await fieldOf(hosts, ["nodes"], readySince)), ...(await fieldOf(hosts, proxies, readySince))];
  const first = Math.min(...registered.map(Date.parse));
  const times = [...registered, ...ready]
    .map(Date.parse)
    .filter((time) => time >= first)
    .sort((a, b) => a - b);
  return Math.max(0, ...times.slice(1).map((time, index) => (time - times[index]!) / 1000));
}

export async function timeUntilReady(hosts: LabHost[], build: () => Promise<unknown>): Promise<Build> {
  const nodesReady = build().then(() => untilOnePerHost(hosts, ["nodes"], /\sReady\s/g));
  const proxiesReady = nodesReady.then(() => untilOnePerHost(hosts, proxies, /\s1\/1\s/g));
  const times = await Promise.all([seconds(() => nodesReady), seconds(() => proxiesReady)]);
  const restarts = await fieldOf(
    hosts,
    ["pods", "-l", "tier=control-plane"],
    ".status.containerStatuses[*].restartCount",
  );
  return {
    seconds: times[1],
    nodesReadySeconds: times[0],
    longestPauseSeconds: await longestPause(hosts),
    restarts: restarts.reduce((sum, count) => sum + Number(count), 0),
  };
}
