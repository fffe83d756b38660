import Table from "cli-table3";
import { counted } from "../verify/check";
import { sampleOf } from "../verify/facts";
import { type BlastReport, type Holdings, type NodeReport, worstFirst } from "./report";
import { chainOf, printable, reachInWords, sharedPaths, titleOf } from "./text";

/** More than anyone reads, and the table takes minutes to lay out thousands. */
const MOST_CHAINS = 100;

const style = { head: [], border: [] };

const tally = ({ own, further }: Holdings): string => (further === "all" ? "all" : String(own.length + further.length));

function nodeTable(nodes: NodeReport[]): string {
  const table = new Table({
    head: ["Node", "Role", "Secrets", "Accounts", "Paths", "Leads to"],
    style: { ...style, compact: true },
  });
  for (const node of nodes) {
    const { controlPlane, secrets, accounts, paths, leadsTo } = node;
    const [role, when] = [controlPlane ? "control plane" : "worker", paths[0]?.waits ? ", after a wait" : ""];
    table.push([titleOf(node), role, tally(secrets), tally(accounts), paths.length, reachInWords[leadsTo] + when]);
  }
  return table.toString();
}

/** Breaks between words only, so that a long name can still be copied whole. */
const wrapped = (text: string, width: number, indent = ""): string =>
  (text.match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S+`, "g")) ?? []).join(`\n${indent}`);

function pathTable(nodes: NodeReport[]): string[] {
  const rows = sharedPaths(nodes).sort((a, b) => worstFirst(a.path, b.path));
  if (rows.length === 0) return [];
  const table = new Table({ head: ["From", "Chain", "Fix"], style });
  for (const { path, nodes: from } of rows.slice(0, MOST_CHAINS)) {
    const notes = [path.class, path.waits && "after a wait", !path.confirmed && "not confirmed"].filter(Boolean);
    table.push([
      wrapped(sampleOf(from.map(titleOf)).text, 16),
      [
        `To ${reachInWords[path.leadsTo]} (${notes.join(", ")})`,
        ...chainOf(path).map((step, index) => `${index + 1}. ${wrapped(step, 57, "   ")}`),
      ].join("\n"),
      wrapped(printable(path.fix), 36),
    ]);
  }
  const more = rows.length - MOST_CHAINS;
  return [table.toString(), ...(more > 0 ? [`${counted(more, "more chain")}, none worse: see --json.`] : [])];
}

function listing(title: string, names: string[] | "all"): string[] {
  if (names === "all") return [`${title}: all`];
  return names.length === 0 ? [`${title}: none`] : [`${title}:`, ...names.map((name) => `  ${printable(name)}`)];
}

function details(node: NodeReport): string[] {
  const { lostAt, secrets, accounts, otherNodes } = node;
  return [
    "",
    printable(lostAt === undefined ? node.name : `${node.name} was marked lost at ${lostAt}. Rotate these Secrets.`),
    ...(lostAt === undefined ? [] : ["This goes by today's bindings. One that was removed since may have given more."]),
    ...listing("Secrets of its pods", secrets.own),
    ...listing("Further Secrets", secrets.further),
    ...listing("Accounts of its pods", accounts.own),
    ...listing("Further accounts", accounts.further),
    ...listing("Other nodes", otherNodes),
  ];
}

function summary({ nodes, reviews }: BlastReport): string {
  const workers = nodes.filter(({ controlPlane, lostAt }) => !controlPlane && lostAt === undefined);
  const count = (reach: string): number => workers.filter(({ leadsTo }) => leadsTo === reach).length;
  const open = reviews.unanswered > 0 ? `, ${reviews.unanswered} not asked` : "";
  const leading = `Of ${counted(workers.length, "worker")}, ${count("cluster")} can reach the whole cluster, ${count("node")} other nodes, and ${count("workloads")} other workloads. `;
  return `${workers.length > 0 ? leading : ""}Access reviews: ${reviews.allowed} allowed, ${reviews.refused} refused${open}.`;
}

/** With `names`, it also lists what each node holds. */
export function formatReport(report: BlastReport, { names }: { names: boolean }): string {
  const { nodes } = report;
  return [nodeTable(nodes), ...pathTable(nodes), ...(names ? nodes.flatMap(details) : []), "", summary(report)].join(
    "\n",
  );
}
