import type { ControllerAccount } from "../../../components/plan/inventory";
import {
  adminTrouble,
  type Check,
  fail,
  type Finding,
  given,
  isControlPlane,
  onNodes,
  pass,
  unknown,
  unused,
} from "../check";
import { describe, type Facts, succeeded } from "../facts";

/** Takes the controller's place, for a moment, in a stack that has none. */
export const testAccount: ControllerAccount = {
  namespace: "kube-system",
  name: "bulkhead-verify",
  secretNamespaces: ["kube-system"],
};

/** Where the patch is tried. A right over all namespaces is tried in one. */
export const namespacesToTry = ({ secretNamespaces }: ControllerAccount): string[] =>
  secretNamespaces === "all" ? ["default"] : secretNamespaces;

function judgePatch(namespace: string, [, outcome, status, message = ""]: string[]): Finding {
  const answer = { status: Number(status), message };
  if (outcome === "unprepared") return unknown(`the trial could not be set up in ${namespace}: ${describe(answer)}`);
  if (answer.status === 403) return fail(`refused in ${namespace}: ${message}`);
  if (!succeeded(answer)) return unknown(`the patch in ${namespace} gave ${describe(answer)}`);
  if (outcome === "blocking") return pass();
  if (outcome === "reviewed-true") return pass("Cluster API is not installed: blocking was tried by access review");
  if (outcome === "reviewed-false") return fail(`it may not update its owners' finalizers in ${namespace}`);
  return unknown(`the access review in ${namespace} gave no result`);
}

function patches(facts: Facts, account: ControllerAccount): Finding[] {
  const findings = namespacesToTry(account).map((namespace) => {
    const fields = facts.all("owner-reference").find(([tried]) => tried === namespace);
    return fields ? judgePatch(namespace, fields) : unknown(`the patch was not tried in ${namespace}`);
  });
  return findings.length > 0 ? findings : [unused("it is given no namespace's Secrets")];
}

export const controllerChecks: Check[] = [
  {
    id: "owner-enforcement",
    guarantee: 3,
    title: "Owner references are enforced",
    judge: (evidence) =>
      onNodes(
        evidence,
        (facts) => {
          if (facts.answer("reach-kubelet").status === 0) return unknown("its API server does not answer");
          const answer = facts.answer("unentitled-owner");
          if (succeeded(answer)) return fail("OwnerReferencesPermissionEnforcement is off");
          return answer.message.includes("cannot set blockOwnerDeletion") ? pass() : unknown(adminTrouble(answer));
        },
        isControlPlane,
      ),
  },
  {
    id: "controller-rights",
    guarantee: 3,
    title: "The controller can own its Secrets",
    judge: ({ cluster, inventory: { controller } }) =>
      given(cluster, (facts) => {
        if (!controller)
          return [pass("the stack has no controller: a stand-in was tried"), ...patches(facts, testAccount)];
        const account = facts.answer("controller-account");
        if (account.status === 404)
          return fail(`there is no ServiceAccount ${controller.namespace}/${controller.name}`);
        return succeeded(account) ? patches(facts, controller) : unknown(adminTrouble(account));
      }),
  },
];
