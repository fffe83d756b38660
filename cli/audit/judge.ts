import { redact } from "../../components/plan/redact";
import { distinctBy } from "../blast-radius/collections";
import { printable } from "../blast-radius/text";
import { type Guarantee, type Status, statuses, warn } from "../verify/check";
import { type Check, type Finding, notChecked } from "./check";
import { bootstrapChecks } from "./checks/bootstrap";
import { containmentChecks } from "./checks/containment";
import { controllerChecks } from "./checks/controller";
import { identityChecks } from "./checks/identity";
import { kubeletChecks } from "./checks/kubelet";
import { sshKeyChecks } from "./checks/ssh-keys";
import type { Evidence } from "./evidence";
import { Gap } from "./gap";
import { controlPlanesIn } from "./lists";

export const checks: Check[] = [
  ...identityChecks,
  ...bootstrapChecks,
  ...controllerChecks,
  ...sshKeyChecks,
  ...kubeletChecks,
  ...containmentChecks,
];

export interface ReportedFinding {
  status: Status;
  node?: string;
  evidence: string;
  /** Absent only where there is nothing to do. */
  fix?: string;
}

export interface CheckResult extends Pick<Check, "id" | "title" | "severity"> {
  guarantee: Guarantee | null;
  /** The worst of its findings. */
  status: Status;
  /** Worst first. Passes with nothing to say are left out. */
  findings: ReportedFinding[];
}

const PROBE_FIX =
  "The host needs Bash, OpenSSL, curl and sshd, and a running kubelet that signs in with a certificate.";

/** A host or a role's author chooses names, which must carry neither a secret nor a terminal's codes into a report. */
export const safe = (text: string): string => printable(redact(text));

function reported({ status, node, detail, fix }: Finding, check: Check): ReportedFinding {
  const usual = { fail: check.fix, warn: check.fix, unknown: PROBE_FIX, pass: undefined, unused: undefined }[status];
  const remedy = fix ?? usual;
  return { status, node, evidence: safe(detail), fix: remedy && safe(remedy) };
}

async function findingsOf(check: Check, evidence: Evidence): Promise<Finding[]> {
  try {
    return await check.judge(evidence);
  } catch (error) {
    if (error instanceof Gap) return [notChecked(error)];
    throw error;
  }
}

/** What lies on a control plane's disk gives a worker nothing. */
function brokenAssumptions({ assumes = [] }: Check, found: Map<Check, Finding[]>, { lists }: Evidence): Finding[] {
  const controlPlanes = controlPlanesIn(lists);
  const broken = [...found].flatMap(([{ id, needsHosts }, findings]) => {
    const counts = ({ status, node = "" }: Finding): boolean =>
      status === "fail" && !(needsHosts && controlPlanes.includes(node));
    return assumes.includes(id) && findings.some(counts) ? id : [];
  });
  if (broken.length === 0) return [];
  return [
    {
      ...warn(`a worker may reach more than is shown, because of ${broken.join(", ")}`),
      fix: "Put those right first.",
    },
  ];
}

function resultOf(check: Check, found: Finding[]): CheckResult {
  const { id, guarantee = null, title, severity } = check;
  const findings = distinctBy(
    found.map((finding) => reported(finding, check)),
    (finding) => JSON.stringify(finding),
  ).sort((a, b) => statuses.indexOf(a.status) - statuses.indexOf(b.status));
  const status = findings[0]?.status ?? "unused";
  return { id, guarantee, title, severity, status, findings: findings.filter(({ evidence }) => evidence !== "") };
}

export async function judge(evidence: Evidence): Promise<CheckResult[]> {
  const found = new Map<Check, Finding[]>();
  for (const check of checks) found.set(check, await findingsOf(check, evidence));
  return [...found].map(([check, own]) => resultOf(check, [...brokenAssumptions(check, found, evidence), ...own]));
}
