import { type Check, fail, given, noFiles, none, onNodes, warn } from "../check";

const AZURE_EXCEPTION =
  "Azure keeps each step's protected parameters, the node's enrolment key among them, and hands them to root on that " +
  "VM on request. Bulkhead erases the copy on disk after each delivery. The key can do only what that node's kubelet can.";

export const bootstrapChecks: Check[] = [
  {
    id: "bootstrap-tokens",
    guarantee: 2,
    title: "The cluster has no bootstrap token",
    judge: ({ cluster }) =>
      given(cluster, (facts) => none(facts, "bootstrap-tokens", (names) => `delete from kube-system: ${names}`)),
  },
  {
    id: "bootstrap-files",
    guarantee: 2,
    title: "No host holds a joining credential",
    judge: (evidence) => [
      ...onNodes(evidence, (facts) => noFiles(facts, "bootstrap-files", (files) => `found in ${files}`)),
      ...onNodes(
        evidence,
        (facts) =>
          facts.fields("forget-timer")[0] === "active"
            ? warn(AZURE_EXCEPTION)
            : fail("bulkhead-forget.timer is not active, so Azure's copy of the enrolment key stays on disk"),
        ({ access }) => access.kind === "azure",
      ),
    ],
  },
];
