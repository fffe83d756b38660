// The parts that Bulkhead's add-ons have in common.
import { binding, type Subject } from "../bindings";
import { controlPlaneRole } from "../labels";
import { type NodeSettings, taintsOf } from "../nodes";

export interface Reference {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string };
}
export type KubernetesObject = Reference & object;

export const referenceTo = ({ apiVersion, kind, metadata: { name, namespace } }: Reference): Reference => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
});

export const object = (
  apiVersion: string,
  kind: string,
  metadata: Reference["metadata"] & { labels?: object; annotations?: object },
  rest: object = {},
): KubernetesObject => ({ apiVersion, kind, metadata, ...rest });

export const rule = (group: string, resources: string, verbs: string): object => ({
  apiGroups: [group],
  resources: resources.split(" "),
  verbs: verbs.split(" "),
});

/** A role and its binding, in a namespace or for the whole cluster. */
export const grant = (metadata: Reference["metadata"], subject: Subject, rules: object[]): KubernetesObject[] => [
  object("rbac.authorization.k8s.io/v1", metadata.namespace ? "Role" : "ClusterRole", metadata, { rules }),
  binding(metadata, metadata.name, subject),
];

export const confined = {
  allowPrivilegeEscalation: false,
  capabilities: { drop: ["ALL"] },
  readOnlyRootFilesystem: true,
  seccompProfile: { type: "RuntimeDefault" },
};

export const unprivileged = { ...confined, runAsNonRoot: true, runAsUser: 65532 };

type Tainted = Pick<NodeSettings, "role" | "taints" | "lost">;

/** Taint by taint, since tolerating all would include a drain's cordon. */
function controlPlaneTolerations(nodes: Tainted[]): object[] {
  const taints = nodes.filter(({ role, lost }) => role === "control-plane" && !lost).flatMap(taintsOf);
  return [...new Set(taints.map(({ key }) => key))].sort().map((key) => ({ key, operator: "Exists" }));
}

/** The part of a pod's spec that keeps its account's token off the workers. */
export const onControlPlanes = (account: string, nodes: Tainted[]): object => ({
  serviceAccountName: account,
  priorityClassName: "system-cluster-critical",
  nodeSelector: { [controlPlaneRole]: "" },
  tolerations: controlPlaneTolerations(nodes),
});

interface Controller {
  name: string;
  container: object;
  volumes?: object[];
  annotations?: Record<string, string>;
}

/** It runs on control planes alone, so that no worker holds its token. The label has a rotation of trust restart it. */
export function controller(
  { name, container, volumes, annotations }: Controller,
  nodes: NodeSettings[],
): KubernetesObject[] {
  const metadata = { namespace: "kube-system", name };
  const labels = { "k8s-app": name };
  const pod = {
    ...onControlPlanes(name, nodes),
    containers: [{ name, securityContext: unprivileged, ...container }],
    volumes,
  };
  const spec = { selector: { matchLabels: labels }, template: { metadata: { labels, annotations }, spec: pod } };
  return [
    object("v1", "ServiceAccount", metadata),
    object("apps/v1", "Deployment", { ...metadata, labels: { ...labels, "bulkhead/addon": name } }, { spec }),
  ];
}

/** In a registry of the user's, all images lie side by side, as kubeadm has it for CoreDNS. */
export const imageIn = (imageRepository: string | undefined, home: string, release: string): string =>
  `${!imageRepository || imageRepository === "registry.k8s.io" ? home : imageRepository}/${release}`;
