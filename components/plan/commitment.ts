// Pulumi serialises these functions into state, so they use no library.
import * as ledger from "./ledger";
import type { Review } from "./ledger";
import type { Problem } from "./problems";
import * as trustHistory from "./trust-history";

// Pulumi must capture the function. Given its module, under node_modules, it would store a path that is not exported.
const { fixedProblems } = ledger;
const { revertProblems, swapProblems } = trustHistory;

/** What the control planes have begun on. It cannot be taken back, even if that `up` fails. */
export interface Commitment {
  kubernetesVersion: string;
  /** Empty if it is not known. */
  etcdVersion: string;
  /** Whether a control plane ever joined another, which it does as an etcd learner. */
  hadLearners: boolean;
  fixed: Record<string, string>;
  /** An older record has none, and is of the first generation. */
  trust?: trustHistory.TrustState;
}

const minorOf = (version: string): number => Number(version.split(".")[1]);
const patchOf = (version: string): number => Number(version.split(".")[2]);

function stepProblem(program: string, begun: string, next: string): string | undefined {
  const step = minorOf(next) - minorOf(begun);
  if (step < 0) {
    return `The control planes have begun on ${program} ${begun}, whose data ${next} cannot read. Put back ${begun} and finish.`;
  }
  return step > 1 ? `${program} ${next} skips a minor version. Go up from ${begun} one at a time.` : undefined;
}

function etcdProblem(old: Commitment, next: string): string | undefined {
  const begun = old.etcdVersion;
  if (!begun || !next) return undefined;
  if (old.hadLearners && minorOf(begun) === 5 && patchOf(begun) < 20 && minorOf(next) === 6) {
    return `etcd ${begun} lost track of which members vote, and 3.6 would not start. Go to 3.5.24-0 in one \`up\` first.`;
  }
  return stepProblem("etcd", begun, next);
}

/** It is recorded once the hosts have their packages and images, so a version that does not exist binds nobody. */
export function reviewCommitment(
  old: { declared: Commitment } | undefined,
  declared: Commitment,
): Review<{ declared: Commitment }> {
  if (!old) return { record: { declared }, problems: [] };
  const begun = old.declared;
  const problems: Problem[] = fixedProblems(begun.fixed, declared.fixed);
  if (begun.trust && declared.trust) {
    problems.push(...swapProblems(begun.trust, declared.trust), ...revertProblems(begun.trust, declared.trust));
  }
  const kubernetes = stepProblem("Kubernetes", begun.kubernetesVersion, declared.kubernetesVersion);
  const etcd = etcdProblem(begun, declared.etcdVersion);
  if (kubernetes) problems.push({ key: "kubernetesVersion", message: kubernetes });
  else if (etcd) problems.push({ key: "etcd.imageTag", message: etcd });
  return { record: { declared: { ...declared, hadLearners: begun.hadLearners || declared.hadLearners } }, problems };
}
