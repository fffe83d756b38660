import { kubernetes } from "./fixtures";

export const apiVersion = "rbac.authorization.k8s.io/v1";
export const allow = (verbs: string, resources: string, group = "", resourceNames?: string[]) => ({
  apiGroups: [group],
  resources: resources.split(" "),
  verbs: verbs.split(" "),
  resourceNames,
});
export const role = (name: string, rules: unknown, metadata: any = {}, more: object = {}) =>
  kubernetes({
    apiVersion,
    kind: metadata.namespace ? "Role" : "ClusterRole",
    metadata: { name, ...metadata },
    rules,
    ...more,
  });
export const bind = (name: string, subject: object, namespace?: string, kind = "ClusterRole") =>
  kubernetes({
    apiVersion,
    kind: namespace ? "RoleBinding" : "ClusterRoleBinding",
    metadata: { name: `${name}-binding`, namespace },
    roleRef: { kind, name },
    subjects: [subject],
  });
export const group = (name: string) => ({ kind: "Group", name });
export const user = (name: string) => ({ kind: "User", name });
export const account = { kind: "ServiceAccount", namespace: "ops", name: "manager" };
