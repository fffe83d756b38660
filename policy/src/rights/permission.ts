// This folder imports nothing from outside itself, because the `bulkhead` command compiles it in too.

/** One rule of a role, with the members that are known. */
export interface Permission {
  groups: string[];
  resources: string[];
  verbs: string[];
  /** Absent when it covers every name. */
  names?: string[];
}

/** One verb on one resource, which may be a subresource such as `pods/exec`. */
export interface Action {
  verb: string;
  group: string;
  resource: string;
}

const covers = (granted: string[], wanted: string): boolean => granted.includes(wanted) || granted.includes("*");

/** Matches as the API server does: `*` covers subresources too, and so does `*\/name`. */
export function allows({ groups, resources, verbs }: Permission, verb: string, resource: string, group = ""): boolean {
  if (!covers(verbs, verb) || !covers(groups, group)) return false;
  const subresource = resource.split("/")[1];
  return covers(resources, resource) || (subresource !== undefined && resources.includes(`*/${subresource}`));
}

/** Those of `actions` that the permission allows. */
export const allowed = (permission: Permission, actions: readonly Action[]): Action[] =>
  actions.filter(({ verb, resource, group }) => allows(permission, verb, resource, group));

export const allowsAny = (permission: Permission, actions: readonly Action[]): boolean =>
  actions.some(({ verb, resource, group }) => allows(permission, verb, resource, group));

export const isFullWildcard = ({ groups, resources, verbs }: Permission): boolean =>
  [groups, resources, verbs].every((members) => members.includes("*"));
