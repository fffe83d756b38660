import type { BlastReport } from "../blast-radius/report";
import type { Status } from "../verify/check";
import type { CheckResult } from "./judge";

/** What a team has chosen to live with. It changes the verdict, and never a check's status. */
export interface Tolerance {
  /** Checks whose findings do not count at all. */
  accept: string[];
  /** Checks that may go unchecked. What they do find still counts. */
  allowUnchecked: string[];
  /** A warning counts as a failure. */
  strict: boolean;
}

export interface AuditReport {
  context: string;
  server: string;
  user?: string;
  checkedAt: string;
  /** "incomplete" when nothing failed, but something could not be checked. */
  verdict: "pass" | "fail" | "incomplete";
  tolerance: Tolerance;
  checks: CheckResult[];
  /** Null if the objects that it needs could not be listed. */
  blastRadius: BlastReport | null;
}

export const isTolerated = ({ accept, allowUnchecked }: Tolerance, id: string, status: Status): boolean =>
  accept.includes(id) || (status === "unknown" && allowUnchecked.includes(id));

/** It goes by findings, because a check's worst status may hide one that counts. */
export function verdictOn(checks: CheckResult[], tolerance: Tolerance): AuditReport["verdict"] {
  const any = (wanted: Status): boolean =>
    checks.some(
      ({ id, findings }) => !isTolerated(tolerance, id, wanted) && findings.some(({ status }) => status === wanted),
    );
  if (any("fail") || (tolerance.strict && any("warn"))) return "fail";
  return any("unknown") ? "incomplete" : "pass";
}
