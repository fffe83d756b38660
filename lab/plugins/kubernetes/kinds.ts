export interface Kind {
  apiVersion: string;
  kind: string;
  namespaced: boolean;
  /** A Patch resource owns some fields of an object, and never the object. */
  patch: boolean;
  /** Top-level fields whose change replaces the object. */
  immutable: string[];
}

const kinds: Record<string, Pick<Kind, "namespaced" | "immutable">> = {
  "core/v1:Namespace": { namespaced: false, immutable: [] },
  "core/v1:ServiceAccount": { namespaced: true, immutable: [] },
  "core/v1:ConfigMap": { namespaced: true, immutable: ["data", "binaryData"] },
  "core/v1:Secret": { namespaced: true, immutable: ["data", "stringData", "type"] },
  "rbac.authorization.k8s.io/v1:Role": { namespaced: true, immutable: [] },
  "rbac.authorization.k8s.io/v1:RoleBinding": { namespaced: true, immutable: ["roleRef"] },
  "rbac.authorization.k8s.io/v1:ClusterRole": { namespaced: false, immutable: [] },
  "rbac.authorization.k8s.io/v1:ClusterRoleBinding": { namespaced: false, immutable: ["roleRef"] },
};

export function kindOf(type: string): Kind | undefined {
  const [, group = "", kind = "", patch] = /^kubernetes:(.+):(\w+?)(Patch)?$/.exec(type) ?? [];
  const traits = kinds[`${group}:${kind}`];
  return traits && { ...traits, apiVersion: group.replace("core/", ""), kind, patch: patch !== undefined };
}

export function pathOf({ apiVersion, kind, namespaced }: Kind, name: string, namespace = "default"): string {
  const root = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  const scope = namespaced ? `/namespaces/${encodeURIComponent(namespace)}` : "";
  return `${root}${scope}/${kind.toLowerCase()}s/${encodeURIComponent(name)}`;
}
