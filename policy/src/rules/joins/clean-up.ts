import { type Finding, defineRule, quote } from "../../core/rule";
import { allTracesOf } from "../../read/contents";
import type { Outcome } from "../../shell/flow";
import { BOOTSTRAP_KUBECONFIG } from "../../shell/kubeadm";

function verdict(outcomes: Set<Outcome>, everRemoved: boolean): string | undefined {
  const [success, failure] = [outcomes.has("succeeded"), outcomes.has("failed")];
  if (success && failure) return everRemoved ? "removes %s only under a condition" : "never removes %s";
  if (failure) return "removes %s only if the join succeeds";
  return success ? "removes %s only if the join fails" : undefined;
}

const named = (paths: string[]): string =>
  paths
    .slice(0, 5)
    .map((path) => quote(path.replace("${PWD}/", "")))
    .join(" and ");

const KUBEADMS_FILE = {
  risk: "That is kubeadm's own file, so the token in it stays only after a join that is cut short.",
  fix: `Before the join, add: trap 'rm -f ${BOOTSTRAP_KUBECONFIG}' EXIT`,
};
const SCRIPTS_FILE = {
  risk: "kubeadm does not remove a file that it was given, so a way into the cluster stays on the host.",
  fix: undefined,
};

export const joinCredentialsRemoved = defineRule({
  name: "join-credentials-removed",
  description: "A script that runs kubeadm join removes its credentials, however the join ends.",
  fix: "Before the join, set a trap on EXIT that removes bootstrap-kubelet.conf, the join's config and any token or discovery file.",
  severity: "high",
  level: "mandatory",
  guarantee: 2,
  *check(resource): Iterable<Finding> {
    for (const { at, leftBehind, removed, isNew } of allTracesOf(resource)) {
      const paths = [...leftBehind.keys()];
      const verdicts = paths.map((path) => verdict(leftBehind.get(path)!, removed.has(path)));
      for (const kind of new Set(verdicts)) {
        const left = paths.filter((_, index) => verdicts[index] === kind);
        const files = named(left);
        const { risk, fix } = left.every((path) => path === BOOTSTRAP_KUBECONFIG) ? KUBEADMS_FILE : SCRIPTS_FILE;
        yield kind
          ? { at, isNew, fix, cause: `The script runs kubeadm join and ${kind.replace("%s", () => files)}. ${risk}` }
          : { at, cause: `The script leaves ${files} behind if a signal ends the join.`, advisory: true };
      }
    }
  },
});
