import Table from "cli-table3";
import { harmless } from "../terminal";
import { sampleOf } from "../verify/facts";
import type { NodeStatus, Status } from "./status";

const MOST_LINES = 8;

const day = (time?: string): string => time?.slice(0, 10) ?? "";
const minute = (time: string): string => `${time.slice(0, 16).replace("T", " ")} UTC`;
const mebibytes = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

function table(head: string[], rows: string[][]): string {
  const drawn = new Table({ head, style: { head: [], border: [], compact: true } });
  drawn.push(...rows.map((row) => row.map(harmless)));
  return drawn.toString();
}

/** Nodes that are alike share a row, so that hundreds fit on a screen. */
function nodeRows(nodes: NodeStatus[]): string[][] {
  const alike = new Map<string, NodeStatus[]>();
  for (const node of nodes) {
    const { role = "", state, cordoned, kubelet = "", containerd = "" } = node;
    const cells = JSON.stringify([role, cordoned ? `${state}, cordoned` : state, kubelet, containerd]);
    alike.set(cells, [...(alike.get(cells) ?? []), node]);
  }
  return [...alike].map(([cells, group]) => [
    sampleOf(group.map(({ name }) => name)).text,
    ...(JSON.parse(cells) as string[]),
    day(group.flatMap((node) => node.certificatesEnd ?? []).sort()[0]),
  ]);
}

function etcdRow({ name, etcd }: NodeStatus): string[] {
  if (!etcd) return [name, "no answer", "", "", ""];
  const role = etcd.errors ? `${etcd.role}: ${etcd.errors}` : etcd.role;
  return [name, role, etcd.version, mebibytes(etcd.bytes), mebibytes(etcd.bytesInUse)];
}

function etcdTable(nodes: NodeStatus[]): string[] {
  const listed = new Set(nodes.flatMap(({ etcd }) => etcd?.members ?? []));
  const members = nodes.filter(({ name, role }) => role === "control-plane" || listed.has(name));
  return members.length > 0 ? [table(["etcd member", "Role", "Version", "Size", "In use"], members.map(etcdRow))] : [];
}

function backupLines({ backupSchedule, nodes }: Status): string[] {
  if (!backupSchedule) return ["Backups: none are scheduled."];
  const newest = nodes
    .flatMap(({ backup }) => backup?.lastSuccess ?? [])
    .sort()
    .at(-1);
  return [
    `Backups: ${backupSchedule}; ${newest ? `the last was at ${minute(newest)}` : "none has succeeded"}.`,
    ...nodes.flatMap(({ name, backup }) =>
      backup?.error ? `  ${name}: its last attempt failed: ${backup.error}` : [],
    ),
  ];
}

function section(title: string, lines: string[]): string[] {
  const more = lines.length > MOST_LINES ? [`and ${lines.length - MOST_LINES} more; see --json.`] : [];
  return lines.length > 0 ? [title, ...[...lines.slice(0, MOST_LINES), ...more].map((line) => `  ${line}`)] : [];
}

export function formatStatus(status: Status): string {
  const { kubernetesVersion, caEnd, nodes, halfDone } = status;
  const unreached = nodes.flatMap(({ name, notReached }) => (notReached ? `${name}: ${notReached}` : []));
  const allClear = unreached.length > 0 ? "Nothing is half done on the others." : "Nothing is half done.";
  const lines = [
    ...(kubernetesVersion ? [`Kubernetes ${kubernetesVersion}. The cluster's CA ends on ${day(caEnd)}.`] : []),
    table(["Nodes", "Role", "State", "Kubelet", "containerd", "Certificates end"], nodeRows(nodes)),
    ...etcdTable(nodes),
    ...backupLines(status),
    ...section("Not reached:", unreached),
    ...(halfDone.length > 0 ? section("Half done, for `pulumi up` to finish:", halfDone) : [allClear]),
  ];
  return harmless(lines.join("\n"));
}
