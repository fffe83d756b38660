import Table from "cli-table3";
import { groupBy, sortedSet } from "../blast-radius/collections";
import { formatReport as formatRadius } from "../blast-radius/table";
import { counted, type Status } from "../verify/check";
import { sampleOf } from "../verify/facts";
import { labels } from "../verify/table";
import type { CheckResult, ReportedFinding } from "./judge";
import { type AuditReport, isTolerated } from "./report";

/** For each fix. The JSON has them all. */
const MOST_LINES = 10;

/** One line for each distinct finding, however many nodes have it, and each fix once. */
function lines(findings: ReportedFinding[]): string[] {
  return [...groupBy(findings, ({ fix }) => fix)].flatMap(([fix, sharing]) => {
    const distinct = [...groupBy(sharing, ({ evidence }) => evidence)].map(([evidence, same]) => {
      const nodes = sortedSet(same.flatMap(({ node }) => node ?? []));
      return nodes.length > 0 ? `  ${sampleOf(nodes).text}: ${evidence}` : `  ${evidence}`;
    });
    const more = distinct.length - MOST_LINES;
    return [
      ...distinct.slice(0, MOST_LINES),
      ...(more > 0 ? [`  and ${more} more: see --json`] : []),
      `    Fix: ${fix}`,
    ];
  });
}

const having = ({ findings }: CheckResult, wanted: Status): ReportedFinding[] =>
  findings.filter(({ status }) => status === wanted);

function checkTable({ checks, tolerance }: AuditReport): string {
  const table = new Table({
    head: ["Guarantee", "Id", "Check", "Result"],
    style: { head: [], border: [], compact: true },
  });
  for (const { guarantee, id, title, status } of checks) {
    const isExcused = !["pass", "unused"].includes(status) && isTolerated(tolerance, id, status);
    table.push([guarantee ?? "", id, title, labels[status] + (isExcused ? ", accepted" : "")]);
  }
  return table.toString();
}

function attention(checks: CheckResult[]): string[] {
  const found = (["fail", "warn"] as const).flatMap((status) =>
    checks.flatMap((check) => {
      const said = lines(having(check, status));
      return said.length > 0 ? ["", `${labels[status]}  ${check.id}`, ...said] : [];
    }),
  );
  // One missing right or dead host stops many checks for one reason.
  const obstacles = groupBy(checks, (check) => lines(having(check, "unknown")).join("\n") || undefined);
  const stopped = [...obstacles].flatMap(([why, same]) => [
    "",
    `${labels.unknown}  ${same.map(({ id }) => id).join(", ")}`,
    why,
  ]);
  return [...found, ...stopped];
}

function summary({ verdict, checks }: AuditReport): string {
  const count = (status: Status): number => checks.filter((check) => check.status === status).length;
  const outcome = { pass: "Passed", fail: "FAILED", incomplete: "INCOMPLETE" }[verdict];
  return `${outcome}: ${count("pass")} passed, ${count("fail")} failed, ${count("unknown")} not run, ${counted(count("warn"), "warning")}.`;
}

/** The verdict comes last, where a CI log ends. */
export function formatAudit(report: AuditReport): string {
  const { server, user, blastRadius, checks } = report;
  return [
    `Audit of ${server}${user ? ` as ${user}` : ""}`,
    ...(blastRadius ? [formatRadius(blastRadius, { names: false }), ""] : []),
    checkTable(report),
    ...attention(checks),
    "",
    summary(report),
  ].join("\n");
}
