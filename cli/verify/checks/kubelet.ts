import { groupsOf, keyId } from "../certificates";
import {
  adminTrouble,
  type Check,
  fail,
  type Finding,
  given,
  isControlPlane,
  noFiles,
  none,
  onNodes,
  pass,
  unknown,
} from "../check";
import { type Answer, describe, type Facts, succeeded } from "../facts";

/** curl's exit code for a certificate that it cannot verify. */
const UNTRUSTED = "60";

function anonymousCaller(answer: Answer): Finding {
  if (succeeded(answer)) return fail("its kubelet serves anonymous callers");
  if (answer.status === 403) return fail("its kubelet signs anonymous callers in");
  return answer.status === 401 ? pass() : unknown(`its kubelet gave an anonymous caller ${describe(answer)}`);
}

function unprivilegedCaller(answer: Answer): Finding {
  if (succeeded(answer)) return fail("its kubelet serves any caller with a certificate");
  return answer.status === 403 ? pass() : unknown(`its kubelet gave an unprivileged caller ${describe(answer)}`);
}

function readOnlyPort([status, port]: string[]): Finding {
  return status === "200" ? fail(`its kubelet's read-only port ${port} is open`) : pass();
}

/** Judges probes/kubelet.sh. Each call stands alone, so that one that could not be made hides no other. */
export function strangersAtKubelet(facts: Facts): [anonymous: Finding, unprivileged: Finding, readOnly: Finding] {
  const judged = (judge: () => Finding): Finding => given(facts, judge)[0]!;
  return [
    judged(() => anonymousCaller(facts.answer("kubelet-anonymous"))),
    judged(() => unprivilegedCaller(facts.answer("kubelet-unprivileged"))),
    judged(() => readOnlyPort(facts.fields("kubelet-read-only"))),
  ];
}

function servingCertificate(facts: Facts): Finding {
  const [exitCode] = facts.fields("kubelet-certificate");
  if (exitCode === UNTRUSTED) return fail("its kubelet's certificate does not verify against the cluster's CA");
  return exitCode === "0" ? pass() : unknown("its kubelet does not answer");
}

function apiServerVerifies(facts: Facts, caCertPem: string): Finding {
  if (!facts.has("kubelet-authority")) return unknown("its API server is not running");
  const [file, key] = facts.fields("kubelet-authority");
  if (!file) return fail("its API server runs without --kubelet-certificate-authority");
  if (key !== keyId(caCertPem)) return fail(`its API server trusts ${file}, which is not the cluster's CA`);
  const answer = facts.answer("reach-kubelet");
  return succeeded(answer) ? pass() : unknown(adminTrouble(answer));
}

export const kubeletChecks: Check[] = [
  {
    id: "kubelet-callers",
    guarantee: 5,
    title: "The kubelet refuses strangers",
    judge: (evidence) => onNodes(evidence, strangersAtKubelet),
  },
  {
    id: "kubelet-certificates",
    guarantee: 5,
    title: "The API server verifies kubelets",
    judge: (evidence) => [
      ...onNodes(evidence, servingCertificate),
      ...onNodes(evidence, (facts) => apiServerVerifies(facts, evidence.inventory.caCertPem), isControlPlane),
    ],
  },
  {
    id: "masters-files",
    guarantee: 5,
    title: "No host holds system:masters",
    judge: (evidence) => [
      ...onNodes(evidence, (facts) => noFiles(facts, "masters-files", (files) => `found in ${files}`)),
      ...onNodes(
        evidence,
        (facts) =>
          facts.has("kubelet-authority")
            ? none(facts, "masters-token-files", (files) => `a static token is in ${files}`)
            : unknown("its API server is not running"),
        isControlPlane,
      ),
    ],
  },
  {
    id: "masters-kubeconfig",
    guarantee: 5,
    title: "The kubeconfig is not system:masters",
    judge: ({ kubeconfig }) => {
      if (kubeconfig instanceof Error) return [unknown(kubeconfig.message)];
      if (kubeconfig.certificatePems.length === 0) return [pass("it holds no credential")];
      const groups = [...new Set(kubeconfig.certificatePems.flatMap(groupsOf))];
      return [(groups.includes("system:masters") ? fail : pass)(`it is in ${groups.join(", ") || "no group"}`)];
    },
  },
];
