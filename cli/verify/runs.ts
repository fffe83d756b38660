import type { RetentionCheck } from "../../components/hosts/kind";
import { readScript } from "../../components/hosts/scripts";
import type { Inventory, InventoryNode } from "../../components/plan/inventory";
import { surveyScript } from "../../components/ssh-keys/scripts";
import { cliScript } from "../remote/scripts";
import { keyId } from "./certificates";
import { isControlPlane } from "./check";
import { namespacesToTry, testAccount } from "./checks/controller";
import { peersOf } from "./peers";
import { retentionProbe } from "./retention";

export interface Run {
  script: string;
  settings: Record<string, string>;
}

/** Each probe gets a subshell, so that one that gives up does not stop the next. */
export function probeScript(probes: string[], extra: string[] = []): string {
  return [
    readScript("lib/api.sh"),
    cliScript("verify/probes/facts.sh"),
    ...(probes.includes("accounts") ? [`survey() (\n${surveyScript()}\n)`] : []),
    ...(probes.includes("traffic") ? [readScript("lib/pod-traffic.sh")] : []),
    "fact begin",
    ...probes.map((probe) => `(\n${cliScript(`verify/probes/${probe}.sh`)}\n) 2>/dev/null`),
    ...extra,
    "fact end",
  ].join("\n");
}

/**
 * Gives the one run that each node gets. CoreDNS and kube-proxy have `waitSeconds` from now to start, so a broken one
 * costs that time once, however many nodes there are.
 */
export function hostRuns(
  { nodes, caCertPem }: Inventory,
  waitSeconds = 0,
): (node: InventoryNode, retention?: RetentionCheck) => Run {
  const waitEnds = Date.now() + waitSeconds * 1000;
  const peers = peersOf(nodes);
  const watched = {
    CA_KEY: keyId(caCertPem),
    ENROLMENT_KEYS: nodes.map((node) => keyId(node.enrolmentPublicKeyPem)).join(" "),
  };
  return (node, retention) => ({
    script: probeScript(
      [
        ...["identity", "files", "accounts", "kubelet", "upkeep", "traffic"],
        ...(isControlPlane(node) ? ["api-server", "backups"] : []),
      ],
      retention ? [retentionProbe] : [],
    ),
    settings: {
      ...watched,
      ...(retention && { RETENTION_PROBE: retention.probe }),
      NODE: node.name,
      ROLE: node.role,
      ADDRESS: node.address,
      OTHER_NODE: nodes.find(({ name }) => name !== node.name)?.name ?? "bulkhead-verify-other",
      ACCOUNTS: Object.keys(node.authorizedKeys).join(" "),
      NEXT_NODE: peers.get(node.name)?.next?.address ?? "",
      CONTROL_PLANE: peers.get(node.name)?.controlPlane?.address ?? "",
      WAIT_SECONDS: String(Math.max(0, Math.round((waitEnds - Date.now()) / 1000))),
    },
  });
}

/** The second run, which one control plane gets. */
export function clusterRun({ nodes, kubernetesVersion, controller }: Inventory, on: InventoryNode): Run {
  const account = controller ?? testAccount;
  return {
    script: probeScript(["cluster", "controller"]),
    settings: {
      ADDRESS: on.address,
      VERSION: kubernetesVersion,
      DECLARED_NODES: nodes.map(({ name }) => name).join(" "),
      CONTROLLER_NAMESPACE: account.namespace,
      CONTROLLER_NAME: account.name,
      SECRET_NAMESPACES: namespacesToTry(account).join(" "),
      STAND_IN: controller ? "" : "yes",
    },
  };
}
