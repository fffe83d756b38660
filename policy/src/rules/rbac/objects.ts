import { type Resource, memoize } from "../../core/resource";
import { type Fields, UNKNOWN, dig, fields, holdsUnknown, list, text, texts } from "../../core/values";
import { commandsOf, objectsOf } from "../../read/contents";
import type { Permission } from "../../rights/permission";
import { flagValue, flagValues } from "../../shell/arguments";

export interface Role {
  resource: Resource;
  at?: string;
  name: string;
  /** Absent for a ClusterRole. */
  namespace?: string;
  permissions: Permission[];
  /** Some of its rules are not known yet, so what it lacks proves nothing. */
  partial: boolean;
  labels: Fields;
  annotations: Fields;
  /** The labels of the ClusterRoles that it takes its rules from. */
  selectors: Fields[];
}

export interface Subject {
  kind: string;
  /** `namespace/name` for a ServiceAccount. */
  name: string;
}

export interface Binding {
  resource: Resource;
  at?: string;
  /** Absent for a ClusterRoleBinding. */
  namespace?: string;
  /** As `roleKey` gives it. Absent while the role's name is not known. */
  role?: string;
  roleName?: string;
  subjects: Subject[];
}

export const roleKey = (name: string, namespace?: string): string => `${namespace ?? ""}/${name}`;

const namespaceOf = (kind: string, object: Fields): string | undefined =>
  kind.startsWith("Cluster") ? undefined : text(dig(object, "metadata", "namespace")) || "default";

function permissionOf(rule: Fields): Permission {
  return {
    groups: texts(rule.apiGroups),
    resources: texts(rule.resources),
    verbs: texts(rule.verbs),
    names: list(rule.resourceNames).length > 0 ? texts(rule.resourceNames) : undefined,
  };
}

/** A reference, such as a binding's `roleRef`, has a kind too. */
const isDefinition = (value: Fields): boolean =>
  ["metadata", "rules", "aggregationRule", "roleRef"].some((key) => key in value);

const rbacObjects = (resource: Resource, kinds: RegExp): ReturnType<typeof objectsOf> =>
  objectsOf(resource).filter(
    ({ kind, value }) => kinds.test(kind) && isDefinition(value) && /^rbac\./.test(text(value.apiVersion) ?? "rbac."),
  );

export const rolesOf = memoize((resource: Resource): Role[] =>
  rbacObjects(resource, /^(Cluster)?Role$/).map(({ at, kind, value }) => ({
    resource,
    at: at || undefined,
    name: text(dig(value, "metadata", "name")) ?? resource.name,
    namespace: namespaceOf(kind, value),
    permissions: list(value.rules).map(fields).map(permissionOf),
    partial: holdsUnknown(value.rules),
    labels: fields(dig(value, "metadata", "labels")),
    annotations: fields(dig(value, "metadata", "annotations")),
    selectors: list(dig(value, "aggregationRule", "clusterRoleSelectors")).map((selector) =>
      fields(dig(selector, "matchLabels")),
    ),
  })),
);

function subjectOf({ kind, name, namespace }: Fields, bindingNamespace = "default"): Subject[] {
  const [knownKind, knownName] = [text(kind), name === UNKNOWN ? "?" : text(name)];
  if (!knownKind || !knownName) return [];
  const account = /^system:serviceaccount:([^:]+):(.+)$/.exec(knownName);
  if (account) return [{ kind: "ServiceAccount", name: `${account[1]}/${account[2]}` }];
  const prefix = knownKind === "ServiceAccount" ? `${text(namespace) ?? bindingNamespace}/` : "";
  return [{ kind: knownKind, name: prefix + knownName }];
}

function* kubectlBindings(resource: Resource): Iterable<Binding> {
  for (const { at, args } of commandsOf(resource, /^kubectl$/)) {
    const roleName = flagValue(args, "--clusterrole");
    if (!args.includes("create") || !roleName) continue;
    const named = (kind: string): Subject[] =>
      flagValues(args, `--${kind.toLowerCase()}`).map((name) => ({
        kind,
        name: kind === "ServiceAccount" ? name.replace(":", "/") : name,
      }));
    const namespace = args.includes("clusterrolebinding")
      ? undefined
      : (flagValue(args, "-n", "--namespace") ?? "default");
    yield {
      resource,
      at,
      namespace,
      role: roleKey(roleName),
      roleName,
      subjects: ["User", "Group", "ServiceAccount"].flatMap(named),
    };
  }
}

export const bindingsOf = memoize((resource: Resource): Binding[] => [
  ...rbacObjects(resource, /^(Cluster)?RoleBinding$/).map(({ at, kind, value }) => {
    const namespace = namespaceOf(kind, value);
    const roleName = text(dig(value, "roleRef", "name"));
    return {
      resource,
      at: at || undefined,
      namespace,
      role: roleName && roleKey(roleName, dig(value, "roleRef", "kind") === "Role" ? namespace : undefined),
      roleName,
      subjects: list(value.subjects).flatMap((subject) => subjectOf(fields(subject), namespace)),
    };
  }),
  ...kubectlBindings(resource),
]);
