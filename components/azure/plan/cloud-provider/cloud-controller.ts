import { type KubernetesObject, rule } from "../../../plan/addons/objects";
import { controllerRights } from "./rights";
import { type CloudPlan, configFile, configMount, controller, imageOf } from "./workload";

const name = "azure-cloud-controller";

/**
 * Only its controller of Services runs. Nodes and routes are Bulkhead's, so it may change no Node, kubelets need no
 * `--cloud-provider`, and no node waits for Azure's API before it takes pods.
 */
export function cloudController(plan: CloudPlan): KubernetesObject[] {
  const container = {
    name,
    image: imageOf(plan, "cloudController"),
    command: ["cloud-controller-manager"],
    args: [
      "--cloud-provider=azure",
      `--cloud-config=${configFile}`,
      "--controllers=service",
      "--configure-cloud-routes=false",
      "--secure-port=0",
      `--leader-elect-resource-name=${name}`,
    ],
    volumeMounts: [configMount],
  };
  const rules = [
    rule("", "nodes", "get list watch"),
    rule("", "services", "get list watch patch update"),
    rule("", "services/status", "patch update"),
    rule("discovery.k8s.io", "endpointslices", "get list watch"),
  ];
  // It takes the second lease around every change in Azure, outside AKS too.
  return [
    ...controllerRights(name, [name, "aks-managed-resource-locker"], rules),
    ...controller(plan, name, [container]),
  ];
}
