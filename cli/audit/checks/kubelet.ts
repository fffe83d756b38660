import { fail, given, noFiles, pass, unknown, unused, warn } from "../../verify/check";
import { strangersAtKubelet } from "../../verify/checks/kubelet";
import type { Facts } from "../../verify/facts";
import { type Check, type Finding, notChecked, on, onApiServers, onHosts } from "../check";
import type { Evidence } from "../evidence";
import { Gap, ifSeen, need } from "../gap";
import type { KubeletSettings } from "../kubelets";

const MASTERS = "system:masters";

const faultsIn = ({ authentication, authorization, readOnlyPort }: KubeletSettings): string[] => [
  ...(authentication?.anonymous?.enabled ? ["authentication.anonymous.enabled: true"] : []),
  ...(authorization?.mode === "AlwaysAllow" ? ["authorization.mode: AlwaysAllow"] : []),
  ...(readOnlyPort ? [`readOnlyPort: ${readOnlyPort}`] : []),
];

/** The caller with no rights is the kubelet's own credential, so it shows nothing unless that is a node's. */
function triedOnHost(facts: Facts): Finding[] {
  const [anonymous, unprivileged, readOnly] = strangersAtKubelet(facts);
  const isNode = ([subject = ""]: string[]): boolean => /^CN=system:node:[^,+]+,O=system:nodes$/.test(subject);
  const asNode = given(facts, () =>
    isNode(facts.fields("credential"))
      ? unprivileged
      : unknown("it has no credential without rights to call its kubelet with"),
  );
  return [anonymous, ...asNode, readOnly];
}

/** A kubelet's own settings decide. Where the API does not give them, calls from its host do. */
function kubeletCallers({ lists, kubelets, kubeletTemplate = {}, hosts = [] }: Evidence): Finding[] {
  const ofTemplate = faultsIn(kubeletTemplate).map((fault) =>
    fail(`the ConfigMap kube-system/kubelet-config gives ${fault} to each node that joins or is upgraded`),
  );
  if (lists.nodes instanceof Gap) return [...ofTemplate, notChecked(lists.nodes)];
  const ofNodes = [...kubelets].flatMap(([node, settings]) => {
    if (!(settings instanceof Gap))
      return on(node, [pass(), ...faultsIn(settings).map((fault) => fail(`its kubelet runs with ${fault}`))]);
    const facts = hosts.find(({ name }) => name === node)?.facts;
    if (!facts)
      return on(node, {
        ...notChecked(settings),
        fix: "Name its host with --inventory, and the kubelet is tried from there.",
      });
    return on(node, facts instanceof Gap ? notChecked(facts) : triedOnHost(facts));
  });
  return [...ofTemplate, ...(kubelets.size > 0 ? ofNodes : [unused("there is no Node")])];
}

function staticTokens(evidence: Evidence): Finding[] {
  return evidence.apiServers.flatMap(({ node, flags }) => {
    if (flags instanceof Gap) return on(node, notChecked(flags));
    const file = flags("token-auth-file").at(-1);
    if (!file) return pass();
    const [count] = ifSeen(evidence.hosts?.find(({ name }) => name === node)?.facts)?.all("masters-tokens")[0] ?? [];
    if (!count)
      return on(node, notChecked(new Gap(`its tokens in ${file} were not read`, "Name its host with --inventory.")));
    return on(node, count === "0" ? pass() : fail(`${file} has a token in ${MASTERS}`));
  });
}

export const kubeletChecks: Check[] = [
  {
    id: "kubelet-callers",
    guarantee: 5,
    title: "The kubelet refuses strangers",
    severity: "critical",
    fix: "Give the kubelet authentication.anonymous.enabled: false, authorization.mode: Webhook and readOnlyPort: 0, and restart it.",
    judge: kubeletCallers,
  },
  {
    id: "kubelet-certificates",
    guarantee: 5,
    title: "The API server verifies kubelets",
    severity: "medium",
    fix: "Give each kubelet a serving certificate from the CA, as serverTLSBootstrap does, and then set that flag.",
    judge: (evidence) =>
      onApiServers(evidence, (flags) =>
        flags("kubelet-certificate-authority").at(-1)
          ? pass()
          : warn("its API server runs without --kubelet-certificate-authority"),
      ),
  },
  {
    id: "masters-kubeconfig",
    guarantee: 5,
    title: "The kubeconfig is not system:masters",
    severity: "high",
    fix: "Use a credential whose rights come from a binding, and destroy this one. Only a new CA revokes such a certificate.",
    judge: ({ caller }) => {
      const { username, groups } = need(caller);
      return [groups.includes(MASTERS) ? fail(`it signs in as ${username}, in ${MASTERS}`) : pass()];
    },
  },
  {
    id: "masters-tokens",
    guarantee: 5,
    title: "No static token is system:masters",
    severity: "critical",
    fix: "Delete that line and restart the API server. Better, drop --token-auth-file.",
    judge: staticTokens,
  },
  {
    id: "masters-files",
    guarantee: 5,
    title: "No host holds system:masters",
    severity: "critical",
    fix: "Delete it; a control plane can make a new one in an emergency. If it was on a worker, replace the CA too.",
    needsHosts: true,
    judge: (evidence) => onHosts(evidence, (facts) => noFiles(facts, "masters-files", (files) => `found in ${files}`)),
  },
];
