// What `azure.cloudProvider` runs in the cluster.
import type { KubernetesObject } from "../../../plan/addons/objects";
import { cloudController } from "./cloud-controller";
import { diskDriver } from "./disk-driver";
import type { CloudPlan } from "./workload";

export type { CloudPlan };

export const cloudProviderObjects = (plan: CloudPlan): KubernetesObject[] => [
  ...cloudController(plan),
  ...diskDriver(plan),
];
