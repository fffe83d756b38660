import { memoize } from "../../core/resource";
import type { Stack } from "../../core/stack";
import { append, text } from "../../core/values";
import { type Binding, type Role, bindingsOf, roleKey, rolesOf } from "./objects";

/** A role, as one binding gives it. */
export interface Grant {
  role: Role;
  binding: Binding;
  /** Earlier releases lost a role behind a later binding whose Pulumi name is the role's name. */
  isNew?: boolean;
}

const hides = (binding: Binding, role: Role): boolean =>
  binding.resource.name === role.name && (role.namespace ?? "default") === "default";

/** Pairs roles with bindings as they arrive, in either order, so that the second of the two can be stopped. */
export class GrantIndex {
  private readonly roles = new Map<string, Role[]>();
  private readonly bindings = new Map<string, Binding[]>();

  addRole(role: Role): Grant[] {
    const key = roleKey(role.name, role.namespace);
    append(this.roles, key, role);
    return (this.bindings.get(key) ?? []).map((binding) => ({ role, binding }));
  }

  addBinding(binding: Binding): Grant[] {
    if (!binding.role) return [];
    append(this.bindings, binding.role, binding);
    // The latest definition is the one that counts.
    return (this.roles.get(binding.role) ?? [])
      .slice(-1)
      .map((role) => ({ role, binding, isNew: hides(binding, role) }));
  }
}

export interface Rbac {
  roles: Role[];
  bindings: Binding[];
  /** With aggregated roles resolved into their parts. */
  grants: Grant[];
}

export const rbacOf = memoize((stack: Stack): Rbac => {
  const roles = stack.resources.flatMap(rolesOf);
  const bindings = stack.resources.flatMap(bindingsOf);
  const byKey = new Map(roles.map((role) => [roleKey(role.name, role.namespace), role]));
  const byLabel = new Map<string, Role[]>();
  for (const role of roles.filter(({ namespace }) => !namespace))
    for (const [label, value] of Object.entries(role.labels)) append(byLabel, `${label}=${text(value)}`, role);

  const partsOf = memoize((role: Role): Role[] => [
    role,
    ...role.selectors.flatMap((selector) => {
      const labels = Object.entries(selector);
      const candidates = labels[0] ? (byLabel.get(`${labels[0][0]}=${text(labels[0][1])}`) ?? []) : [];
      return candidates.filter((part) => labels.every(([label, value]) => part.labels[label] === value));
    }),
  ]);
  // An automatic name is not known at preview, but the resource that it comes from is.
  const roleOf = ({ role, resource }: Binding): Role | undefined =>
    (role && byKey.get(role)) || stack.sourcesOf(resource, "roleRef").flatMap(rolesOf)[0];

  const order = new Map(stack.resources.map((resource, index) => [resource, index]));
  const grants = bindings.flatMap((binding) => {
    const role = roleOf(binding);
    const isNew = role && hides(binding, role) && order.get(binding.resource)! > order.get(role.resource)!;
    return role ? partsOf(role).map((part) => ({ role: part, binding, isNew })) : [];
  });
  return { roles, bindings, grants };
});
