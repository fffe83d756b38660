import { distinctBy } from "./collections";
import { type ApiObject, type ClusterObjects, type Pod, type PodSpec, qualified } from "./objects";
import { accountOf, hasEnded, isMirror, secretsOf } from "./pods";

/** Something that will have pods scheduled. */
export interface Workload {
  /** Kind, namespace and name. */
  name: string;
  namespace: string;
  spec: PodSpec;
  account: string;
  secrets: string[];
  /** A DaemonSet comes to every node that fits, with no wait for a restart. */
  comesAtOnce: boolean;
}

function workload(kind: string, object: ApiObject, spec: PodSpec): Workload {
  const namespace = object.metadata.namespace!;
  return {
    name: `${kind} ${qualified(object)}`,
    namespace,
    spec,
    account: accountOf(spec, namespace),
    secrets: secretsOf(spec, namespace),
    comesAtOnce: kind === "DaemonSet",
  };
}

/** A pod stands for its successor where no template that was read does, as with a Job's or an operator's. */
function successorOf(pod: Pod): Workload[] {
  if (isMirror(pod) || hasEnded(pod)) return [];
  const { namespace, labels = {}, ownerReferences } = pod.metadata;
  const owner = ownerReferences?.find(({ controller }) => controller);
  if (!owner) return pod.spec.nodeName ? [] : [workload("Pod", pod, pod.spec)];
  const ofDeployment = owner.kind === "ReplicaSet" && "pod-template-hash" in labels;
  if (ofDeployment || ["DaemonSet", "StatefulSet"].includes(owner.kind)) return [];
  return [workload(owner.kind, { metadata: { namespace, name: owner.name } }, { ...pod.spec, nodeName: undefined })];
}

export const workloadsOf = ({ daemonsets, deployments, statefulsets, cronjobs, pods }: ClusterObjects): Workload[] =>
  distinctBy(
    [
      ...daemonsets.map((each) => workload("DaemonSet", each, each.spec.template.spec)),
      ...deployments.map((each) => workload("Deployment", each, each.spec.template.spec)),
      ...statefulsets.map((each) => workload("StatefulSet", each, each.spec.template.spec)),
      ...cronjobs.map((each) => workload("CronJob", each, each.spec.jobTemplate.spec.template.spec)),
      ...pods.flatMap(successorOf),
    ],
    ({ name }) => name,
  );
