import Table from "cli-table3";
import { counted, type Status } from "./check";
import { sampleOf } from "./facts";
import type { CheckResult, Report } from "./judge";

export const labels: Record<Status, string> = {
  fail: "FAIL",
  unknown: "NOT RUN",
  warn: "warning",
  pass: "pass",
  unused: "unused",
};

/** One line for each distinct finding, however many nodes have it. */
function lines({ findings }: CheckResult, wanted: (status: Status) => boolean): string[] {
  const nodesByDetail = new Map<string, string[]>();
  for (const { detail, node } of findings.filter(({ status }) => wanted(status))) {
    nodesByDetail.set(detail, [...(nodesByDetail.get(detail) ?? []), ...(node ? [node] : [])]);
  }
  return [...nodesByDetail].map(([detail, nodes]) =>
    // A breached host chooses its own file names, and must not get to write to this terminal.
    (nodes.length > 0 ? `${sampleOf(nodes).text}: ${detail}` : detail).replace(/\p{Cc}/gu, "?"),
  );
}

function summary({ verdict, checks }: Report): string {
  const count = (status: Status): number => checks.filter((check) => check.status === status).length;
  const tally = `${count("pass")} passed, ${count("fail")} failed, ${count("unknown")} could not run, ${counted(count("warn"), "warning")}`;
  const outcome = { pass: "Verified", fail: "FAILED", incomplete: "NOT VERIFIED" }[verdict];
  return `${outcome}: ${tally}.`;
}

/** The table stays narrow. What needs action follows it, where paths and commands can be copied whole. */
export function formatReport(report: Report): string {
  const table = new Table({
    head: ["Guarantee", "Check", "Result", "Note"],
    style: { head: [], border: [], compact: true },
    colWidths: [null, null, null, 36],
    wordWrap: true,
  });
  for (const check of report.checks) {
    const notes = lines(check, (status) => status === check.status && (status === "pass" || status === "unused"));
    table.push([check.guarantee ?? "upkeep", check.title, labels[check.status], notes.join("\n")]);
  }

  const attention = (["fail", "warn"] as const).flatMap((status) =>
    report.checks.flatMap((check) => {
      const found = lines(check, (other) => other === status);
      return found.length > 0 ? [`${labels[status]}  ${check.title}`, ...found.map((line) => `  ${line}`)] : [];
    }),
  );
  // One dead node stops a dozen checks for one reason.
  const obstacles = new Set(report.checks.flatMap((check) => lines(check, (status) => status === "unknown")));
  if (obstacles.size > 0) attention.push(labels.unknown, ...[...obstacles].map((line) => `  ${line}`));

  return [table.toString(), ...attention, summary(report)].join("\n");
}
