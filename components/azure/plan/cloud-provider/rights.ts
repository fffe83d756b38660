import { grant, type KubernetesObject, rule } from "../../../plan/addons/objects";
import { namespace } from "./workload";

/** Besides `rules`, a controller may tell of events and hold its own leases, but not those of Kubernetes' controllers. */
export function controllerRights(name: string, leases: string[], rules: object[]): KubernetesObject[] {
  const account = { kind: "ServiceAccount", namespace, name } as const;
  return [
    ...grant({ name }, account, [...rules, rule("", "events", "create patch update")]),
    ...grant({ namespace, name }, account, [
      rule("coordination.k8s.io", "leases", "create"),
      { ...rule("coordination.k8s.io", "leases", "get update"), resourceNames: leases },
    ]),
  ];
}
