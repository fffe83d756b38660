import { z } from "zod";
import type { ControllerAccount } from "./inventory";

export interface PolicyRule {
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
}

const namespace = z
  .string()
  .trim()
  .regex(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, 'is not a namespace. Use up to 63 lower-case letters, digits or "-".');

/** The defaults are the names that Cluster API's own manifests use. */
export const controllerSettingsSchema = z.strictObject({
  namespace: namespace.default("capi-kubeadm-control-plane-system"),
  serviceAccount: z
    .string()
    .trim()
    .regex(
      /^(?=.{1,253}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/,
      'is not a ServiceAccount name. Use lower-case letters, digits, "-" or ".".',
    )
    .default("capi-kubeadm-control-plane-manager"),
  secretNamespaces: z
    .union([z.array(namespace), z.literal("all")], 'must be a list of namespaces, or "all".')
    .default(["default"]),
  createNamespaces: z.boolean().default(true),
});

export type ControllerSettings = z.output<typeof controllerSettingsSchema>;

const read = ["get", "list", "watch"];
const manage = [...read, "create", "update", "patch", "delete"];
const controlPlaneGroup = "controlplane.cluster.x-k8s.io";

/** Kubernetes lets a caller change an object's owners only if it may delete that object. */
const secretRule: PolicyRule = { apiGroups: [""], resources: ["secrets"], verbs: manage };

const leaderElectionRule: PolicyRule = { apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: manage };

const clusterRules: PolicyRule[] = [
  { apiGroups: [""], resources: ["events"], verbs: ["create", "patch"] },
  { apiGroups: [""], resources: ["namespaces"], verbs: read },
  { apiGroups: ["apiextensions.k8s.io"], resources: ["customresourcedefinitions"], verbs: read },
  {
    apiGroups: ["apiextensions.k8s.io"],
    resources: ["customresourcedefinitions", "customresourcedefinitions/status"],
    resourceNames: [`kubeadmcontrolplanes.${controlPlaneGroup}`, `kubeadmcontrolplanetemplates.${controlPlaneGroup}`],
    verbs: ["update", "patch"],
  },
  { apiGroups: ["authentication.k8s.io"], resources: ["tokenreviews"], verbs: ["create"] },
  { apiGroups: ["authorization.k8s.io"], resources: ["subjectaccessreviews"], verbs: ["create"] },
  // Each provider brings its own kinds to these groups, so they cannot be listed.
  {
    apiGroups: ["bootstrap.cluster.x-k8s.io", controlPlaneGroup, "infrastructure.cluster.x-k8s.io"],
    resources: ["*"],
    verbs: manage,
  },
  // An owner reference that blocks deletion needs this. It stands apart so that narrowing the rule above keeps it.
  { apiGroups: [controlPlaneGroup], resources: ["kubeadmcontrolplanes/finalizers"], verbs: ["update"] },
  { apiGroups: ["cluster.x-k8s.io"], resources: ["clusters", "clusters/status", "machinepools"], verbs: read },
  { apiGroups: ["cluster.x-k8s.io"], resources: ["machines", "machines/status"], verbs: manage },
  { apiGroups: ["runtime.cluster.x-k8s.io"], resources: ["extensionconfigs"], verbs: read },
];

const builtInNamespaces = ["default", "kube-node-lease", "kube-public", "kube-system"];

export interface ControllerRbacPlan {
  account: ControllerAccount;
  /** The name of every role and binding. */
  roleName: string;
  namespacesToCreate: string[];
  clusterRules: PolicyRule[];
  rulesByNamespace: Map<string, PolicyRule[]>;
}

export function planControllerRbac(settings: ControllerSettings): ControllerRbacPlan {
  const { namespace, serviceAccount, createNamespaces } = settings;
  const secretNamespaces = settings.secretNamespaces === "all" ? "all" : [...new Set(settings.secretNamespaces)];
  const rulesByNamespace = new Map([[namespace, [leaderElectionRule]]]);
  for (const name of secretNamespaces === "all" ? [] : secretNamespaces) {
    rulesByNamespace.set(name, [...(rulesByNamespace.get(name) ?? []), secretRule]);
  }
  return {
    account: { namespace, name: serviceAccount, secretNamespaces },
    roleName: `bulkhead:${namespace}:${serviceAccount}`,
    namespacesToCreate: [...rulesByNamespace.keys()].filter(
      (name) => createNamespaces && !builtInNamespaces.includes(name),
    ),
    clusterRules: secretNamespaces === "all" ? [...clusterRules, secretRule] : clusterRules,
    rulesByNamespace,
  };
}
