import { memoize } from "../../core/resource";
import type { Stack } from "../../core/stack";
import { append } from "../../core/values";
import { type Permission, allows } from "../../rights/permission";
import { rbacOf } from "./grants";
import type { Role } from "./objects";

/** No object can have this name. */
const EVERY_NAME = "/";

/** A permission where it applies: in one namespace, or in all. */
export interface Right {
  permission: Permission;
  role: Role;
  namespace?: string;
}

/** All that one ServiceAccount may do. A role that the stack binds to none stands for an account of its own. */
export class Account {
  readonly rights: Right[];
  private readonly byNamespace = new Map<string | undefined, Right[]>();
  private readonly deletableNames = new Map<string, Set<string>>();

  constructor(
    readonly name: string | undefined,
    readonly roles: { role: Role; namespace?: string; isNew?: boolean }[],
    /** It may have rights that cannot be seen, so what it lacks proves nothing. */
    readonly partial: boolean,
  ) {
    this.rights = roles.flatMap(({ role, namespace }) =>
      role.permissions.map((permission) => ({ permission, role, namespace })),
    );
    for (const right of this.rights) append(this.byNamespace, right.namespace, right);
  }

  /** The rights that allow any of these verbs. */
  rightsTo(verbs: string[], resource: string, group = ""): Right[] {
    return this.rights.filter(({ permission }) => verbs.some((verb) => allows(permission, verb, resource, group)));
  }

  /** Whether it may delete every object that another of its rights covers. */
  mayDelete({ namespace, permission: { names } }: Right, resource: string): boolean {
    const granted = [this.deletable(undefined, resource), this.deletable(namespace, resource)];
    const covers = (name: string): boolean => granted.some((allowed) => allowed.has(name));
    return covers(EVERY_NAME) || !!names?.every(covers);
  }

  private deletable(namespace: string | undefined, resource: string): Set<string> {
    const key = `${namespace ?? ""}/${resource}`;
    if (!this.deletableNames.has(key)) {
      const rights = (this.byNamespace.get(namespace) ?? []).filter(({ permission }) =>
        allows(permission, "delete", resource),
      );
      this.deletableNames.set(key, new Set(rights.flatMap(({ permission }) => permission.names ?? EVERY_NAME)));
    }
    return this.deletableNames.get(key)!;
  }
}

const everything = (resources: string[]): Permission[] => [
  { groups: [resources[0] === "*" ? "*" : ""], resources, verbs: ["*"] },
];

/** What the built-in roles allow of the rights that matter to an owner. */
const BUILT_IN: Record<string, Permission[] | undefined> = {
  "/cluster-admin": everything(["*"]),
  "/admin": everything(["secrets", "configmaps"]),
  "/edit": everything(["secrets", "configmaps"]),
};

export const accountsOf = memoize((stack: Stack): Account[] => {
  const { roles, bindings, grants } = rbacOf(stack);
  const held = new Map<string, Account["roles"]>();
  const bound = new Set<Role>();
  const accountsIn = memoize(({ subjects }: (typeof bindings)[number]) =>
    subjects.filter(({ kind }) => kind === "ServiceAccount").map(({ name }) => name),
  );
  for (const { role, binding, isNew } of grants)
    for (const name of accountsIn(binding)) {
      append(held, name, { role, namespace: binding.namespace, isNew });
      bound.add(role);
    }
  for (const binding of bindings) {
    const permissions = BUILT_IN[binding.role ?? ""];
    for (const name of permissions ? accountsIn(binding) : []) {
      const first = held.get(name)?.[0];
      if (first)
        append(held, name, { role: { ...first.role, permissions: permissions! }, namespace: binding.namespace });
    }
  }
  const unbound = roles.filter((role) => !bound.has(role));
  return [
    ...[...held].map(
      ([name, all]) =>
        new Account(
          name,
          all,
          all.some(({ role }) => role.partial),
        ),
    ),
    ...unbound.map((role) => new Account(undefined, [{ role, namespace: role.namespace }], role.partial)),
  ];
});
