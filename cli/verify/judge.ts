import { type Check, type Finding, type Guarantee, type Status, statuses } from "./check";
import { backupChecks } from "./checks/backups";
import { bootstrapChecks } from "./checks/bootstrap";
import { containmentChecks } from "./checks/containment";
import { controllerChecks } from "./checks/controller";
import { identityChecks } from "./checks/identity";
import { kubeletChecks } from "./checks/kubelet";
import { sshKeyChecks } from "./checks/ssh-keys";
import { trafficChecks } from "./checks/traffic";
import { upkeepChecks } from "./checks/upkeep";
import type { Evidence } from "./evidence";

export const checks: Check[] = [
  ...identityChecks,
  ...bootstrapChecks,
  ...controllerChecks,
  ...sshKeyChecks,
  ...kubeletChecks,
  ...containmentChecks,
  ...trafficChecks,
  ...upkeepChecks,
  ...backupChecks,
];

export interface CheckResult {
  id: string;
  guarantee: Guarantee | null;
  title: string;
  /** The worst of its findings. */
  status: Status;
  /** Worst first. Passes with nothing to say are left out. */
  findings: Finding[];
}

export interface Report {
  clusterId: string;
  checkedAt: string;
  /** "incomplete" when nothing failed but some check could not run. */
  verdict: "pass" | "fail" | "incomplete";
  checks: CheckResult[];
}

function run(check: Check, evidence: Evidence): CheckResult {
  const distinct = new Map(check.judge(evidence).map((found) => [JSON.stringify(found), found]));
  const findings = [...distinct.values()].sort((a, b) => statuses.indexOf(a.status) - statuses.indexOf(b.status));
  return {
    id: check.id,
    guarantee: check.guarantee ?? null,
    title: check.title,
    status: findings[0]?.status ?? "unused",
    findings: findings.filter(({ detail }) => detail !== ""),
  };
}

export function judge(evidence: Evidence): Report {
  const results = checks.map((check) => run(check, evidence));
  const any = (status: Status): boolean => results.some((result) => result.status === status);
  return {
    clusterId: evidence.inventory.clusterId,
    checkedAt: evidence.now.toISOString(),
    verdict: any("fail") ? "fail" : any("unknown") ? "incomplete" : "pass",
    checks: results,
  };
}
