import { type SarifResult, sarifLog } from "../report/sarif";
import { checks } from "./judge";
import { type AuditReport, isTolerated } from "./report";

const levels = { fail: "error", warn: "warning", unknown: "note" } as const;

/** A cluster has no source line, so every finding is placed at the top of `file`. */
export function toSarif({ context, checks: results, tolerance }: AuditReport, file: string): object {
  const found = results.flatMap(({ id, findings }) =>
    findings.flatMap(({ status, node, evidence, fix }): SarifResult[] => {
      if (status === "pass" || status === "unused") return [];
      const { title, severity, fix: usual } = checks.find((check) => check.id === id)!;
      const resource = node ? `${context}/${node}` : context;
      return [
        {
          rule: id,
          facts: { name: id, description: title, fix: usual, severity },
          level: levels[status],
          message: `${status === "unknown" ? "Not checked: " : ""}${node ? `${node}: ` : ""}${evidence}. Fix: ${fix}`,
          resource: { name: node ?? context, fullyQualifiedName: resource },
          exemption: isTolerated(tolerance, id, status) ? "Accepted on the command line" : undefined,
        },
      ];
    }),
  );
  return sarifLog(found, [], file);
}
