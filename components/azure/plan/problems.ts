import ipaddr from "ipaddr.js";
import { type AzurePool, type AzureSettings, sizePattern } from "./settings";
import type { Problem } from "../../plan/problems";
import { overlap, prefixOf, rangeProblems } from "../../plan/ranges";
import type { ClusterSettings } from "../../plan/settings";

const MAX_ROUTES = 400;
const forbiddenRanges = ["127.0.0.0/8", "168.63.129.16/32", "169.254.0.0/16", "224.0.0.0/4", "255.255.255.255/32"];

function sizeProblem({ size, role, diskType }: AzurePool): string | undefined {
  const [, family = "", cores, , features = "", version = ""] = sizePattern.exec(size) ?? [];
  const premium = features.includes("s") || family.endsWith("S");
  if (features.includes("p")) return "is an Arm size, and Bulkhead needs x64";
  if (family === "A" || (family === "D" && !premium && ["", "_v2", "_v3"].includes(version))) {
    return "does not support Trusted Launch";
  }
  if (!premium && diskType.startsWith("Premium")) return `cannot take a ${diskType} disk`;
  if (role === "control-plane" && Number(cores) < 2) return "has one core, and a control plane needs two";
  return undefined;
}

function poolProblems({ pools }: AzureSettings): Problem[] {
  const problems = Object.entries(pools).flatMap(([name, pool]) => {
    const reason = sizeProblem(pool);
    const message = `${pool.size} ${reason}. Choose another, such as Standard_D2s_v5.`;
    return reason ? { key: `azure.pools.${name}.size`, message } : [];
  });
  for (const [name, { image }] of Object.entries(pools)) {
    const message = `${image} is an Arm or Windows image. Choose Debian or Ubuntu for x64.`;
    if (/^microsoftwindows|:.*arm64/.test(image)) problems.push({ key: `azure.pools.${name}.image`, message });
  }
  const all = Object.values(pools);
  if (!all.some((pool) => pool.role === "control-plane" && pool.count > 0)) {
    problems.push({ key: "azure.pools", message: "No control plane. Give a pool `role: control-plane` and a count." });
  }
  if (all.reduce((sum, pool) => sum + pool.count, 0) > MAX_ROUTES) {
    problems.push({ key: "azure.pools", message: `A route table holds ${MAX_ROUTES} nodes. Split the cluster.` });
  }
  return problems;
}

function exposureProblems({ api, sshRanges }: AzureSettings): Problem[] {
  const problems: Problem[] = [];
  if (api.public && !api.allowedRanges?.length) {
    const message = "A public API needs an allow-list. Give the addresses that you work from.";
    problems.push({ key: "azure.api.allowedRanges", message });
  }
  const lists = { "azure.api.allowedRanges": api.allowedRanges ?? [], "azure.sshRanges": sshRanges };
  for (const [key, ranges] of Object.entries(lists)) {
    const wide = ranges.find((range) => prefixOf(range) < 8);
    if (wide) problems.push({ key, message: `${wide} admits much of the internet. Name ranges of /8 or smaller.` });
  }
  return problems;
}

function networkProblems({ subnet }: AzureSettings, cluster: ClusterSettings): Problem[] {
  const routed = cluster.podNetwork.type === "routed";
  const problems = rangeProblems(cluster, routed);
  if (!cluster.nodeSubnet) {
    problems.push({ key: "nodeSubnet", message: "Missing. Give the subnet's range, such as 10.0.0.0/24." });
  } else if (prefixOf(cluster.nodeSubnet) > 29) {
    problems.push({ key: "nodeSubnet", message: "Azure's smallest subnet is a /29. Use a larger range." });
  }
  for (const key of ["nodeSubnet", "podSubnet", "serviceSubnet"] as const) {
    const range = cluster[key];
    const forbidden = range && forbiddenRanges.find((other) => overlap(range, other));
    if (forbidden)
      problems.push({ key, message: `Azure reserves ${forbidden}. Use a private range, as in 10.0.0.0/8.` });
  }
  if (routed && subnet && !subnet.routeTableId) {
    const message = "Missing. Attach a route table to the subnet and give its id, or set podNetwork.type to none.";
    problems.push({ key: "azure.subnet.routeTableId", message });
  }
  if (cluster.controlPlaneEndpoint) {
    const message =
      "A node cannot rely on an Azure balancer that it is behind. Remove this; for a name, set externalEndpoint.";
    problems.push({ key: "controlPlaneEndpoint", message });
  }
  if (cluster.virtualIp) {
    const message = "Azure's network lets no address move between machines, and the API has a balancer. Remove this.";
    problems.push({ key: "virtualIp", message });
  }
  if (cluster.extraNodeSubnets?.length) {
    problems.push({ key: "extraNodeSubnets", message: "On Azure every machine is in nodeSubnet. Remove this." });
  }
  return problems;
}

/** What Azure or kubeadm would refuse halfway through an `up`, and what would leave the cluster open. */
export function azureProblems(azure: AzureSettings, cluster: ClusterSettings): Problem[] {
  return [...networkProblems(azure, cluster), ...exposureProblems(azure), ...poolProblems(azure)];
}

/** What Azure would take, and the user is unlikely to mean. */
export function azureWarnings({ api, cloudProvider, images, pools }: AzureSettings): string[] {
  const isPublic = (range: string): boolean => ipaddr.parseCIDR(range)[0].range() === "unicast";
  const hasWorker = Object.values(pools).some((pool) => pool.role === "worker" && pool.count > 0);
  return [
    api.public &&
      !api.allowedRanges?.some(isPublic) &&
      "azure.api.allowedRanges has no public address, so nobody can reach the public API. Give the one that you work from.",
    cloudProvider && !hasWorker && "Only workers are a load balancer's backends, and azure.pools has none.",
    !cloudProvider && Object.keys(images).length > 0 && "azure.images has no effect without azure.cloudProvider.",
  ].filter((warning) => typeof warning === "string");
}
