import type { Inventory, InventoryNode } from "../../components/plan/inventory";
import { surveyScript } from "../../components/ssh-keys/scripts";
import { cliScript } from "../remote/scripts";
import { keyId } from "./certificates";
import { isControlPlane } from "./check";
import { namespacesToTry, standIn } from "./checks/controller";

export interface Run {
  script: string;
  settings: Record<string, string>;
}

/** Each probe gets a subshell, so that one that gives up does not stop the next. */
export function probeScript(probes: string[]): string {
  return [
    cliScript("scripts/api.sh", "verify/probes/facts.sh"),
    ...(probes.includes("accounts") ? [`survey() (\n${surveyScript()}\n)`] : []),
    "fact begin",
    ...probes.map((probe) => `(\n${cliScript(`verify/probes/${probe}.sh`)}\n) 2>/dev/null`),
    "fact end",
  ].join("\n");
}

/** Gives the one run that each node gets. */
export function hostRuns({ nodes, caCertPem }: Inventory): (node: InventoryNode) => Run {
  const watched = {
    CA_KEY: keyId(caCertPem),
    ENROLMENT_KEYS: nodes.map((node) => keyId(node.enrolmentPublicKeyPem)).join(" "),
  };
  return (node) => ({
    script: probeScript([
      ...["identity", "files", "accounts", "kubelet", "upkeep"],
      ...(isControlPlane(node) ? ["api-server"] : []),
      ...(node.access.kind === "azure" ? ["azure"] : []),
    ]),
    settings: {
      ...watched,
      NODE: node.name,
      ROLE: node.role,
      ADDRESS: node.address,
      OTHER_NODE: nodes.find(({ name }) => name !== node.name)?.name ?? "bulkhead-verify-other",
      ACCOUNTS: Object.keys(node.authorizedKeys).join(" "),
    },
  });
}

/** The second run, which one control plane gets. */
export function clusterRun({ nodes, kubernetesVersion, controller }: Inventory, on: InventoryNode): Run {
  const account = controller ?? standIn;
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
