import { type Action, allowsAny, type Permission } from "../../policy/src/rights/permission";
import { companions, powers } from "../../policy/src/rights/powers";
import { type Asset, kindOf, nameOf, type Review } from "./assets";
import { ALL } from "./cluster";
import { groupBy, memoize } from "./collections";
import { type Binding, type ClusterObjects, qualified, type Role } from "./objects";

/** One rule of a role, where a binding makes it apply. */
export interface Right {
  permission: Permission;
  /** A namespace, or `ALL`. */
  scope: string;
  grant: string;
}

export type Identity = Pick<Review, "user" | "groups">;

/** Something that has rights. One that an intruder has yet to bind has no identity to ask the API server about. */
export interface Holder {
  identity?: Identity;
  rights: Right[];
}

const AUTHENTICATED = "system:authenticated";
const EVERYTHING: Permission = { groups: ["*"], resources: ["*"], verbs: ["*"] };
const ofPowers: Action[] = [
  ...Object.values(powers).map(({ actions }) => actions),
  ...Object.values(companions),
].flat();

const accountUser = (name: string): string => `system:serviceaccount:${name.replace("/", ":")}`;

export const nodeIdentity = (name: string): Identity => ({
  user: `system:node:${name}`,
  groups: ["system:nodes", AUTHENTICATED],
});

function identityOf(asset: Asset): Identity | undefined {
  const name = nameOf(asset);
  switch (kindOf(asset)) {
    case "kubelet":
      return name === ALL ? undefined : nodeIdentity(name);
    case "account": {
      const groups = ["system:serviceaccounts", `system:serviceaccounts:${name.split("/")[0]}`, AUTHENTICATED];
      return { user: accountUser(name), groups };
    }
    case "user":
      return { user: name, groups: [AUTHENTICATED] };
    case "group":
      return { groups: [name, AUTHENTICATED] };
    default:
      return undefined;
  }
}

/** Without a namespace, only what a cluster-wide binding allows. */
export function reviewOf(identity: Identity, action: Action, scope: string, name?: string): Review {
  const [resource = "", subresource] = action.resource.split("/");
  const namespace = scope === ALL ? undefined : scope;
  return {
    ...identity,
    resourceAttributes: { verb: action.verb, group: action.group, resource, subresource, namespace, name },
  };
}

const permissionsOf = (role: Role | undefined, ofInterest: Action[]): Permission[] =>
  (role?.rules ?? [])
    .map(({ apiGroups = [], resources = [], verbs, resourceNames }) => ({
      groups: apiGroups,
      resources,
      verbs,
      names: resourceNames?.length ? resourceNames : undefined,
    }))
    .filter((permission) => allowsAny(permission, ofInterest));

/** Gives each asset's rights under RBAC, less those that allow none of the actions. */
export function holdersIn(objects: ClusterObjects, ofInterest = ofPowers): (asset: Asset) => Holder {
  const roles = new Map([...objects.roles, ...objects.clusterroles].map((role) => [qualified(role), role]));
  const permissionsIn = memoize((role: Role | undefined) => permissionsOf(role, ofInterest));
  const rightsFrom = (kind: string, name: string, scope: string, grant: string): Right[] => {
    const role = roles.get(kind === "Role" ? `${scope}/${name}` : name);
    return permissionsIn(role).map((permission) => ({ permission, scope, grant }));
  };
  const grantedBy = memoize((binding: Binding): Right[] => {
    const { namespace } = binding.metadata;
    const { kind, name } = binding.roleRef;
    const grant = `${namespace ? "" : "Cluster"}RoleBinding ${qualified(binding)} (${kind} ${name})`;
    return rightsFrom(kind, name, namespace ?? ALL, grant);
  });
  const bound = groupBy(
    [...objects.clusterrolebindings, ...objects.rolebindings].flatMap((binding) =>
      (binding.subjects ?? []).map(({ kind, name, namespace = binding.metadata.namespace }) => ({
        subject: kind === "ServiceAccount" ? `User ${accountUser(`${namespace}/${name}`)}` : `${kind} ${name}`,
        binding,
      })),
    ),
    ({ subject }) => subject,
  );
  const rightsOf = memoize((subject: string) => bound.get(subject)?.flatMap(({ binding }) => grantedBy(binding)) ?? []);

  return memoize((asset) => {
    const [kind, name, identity] = [kindOf(asset), nameOf(asset), identityOf(asset)];
    if (kind === "admin") return { rights: [{ permission: EVERYTHING, scope: name, grant: "a binding of its own" }] };
    if (kind === "role") {
      const [scope = "", roleKind = "", ...words] = name.split(" ");
      return { rights: rightsFrom(roleKind, words.join(" "), scope, "a binding of its own") };
    }
    const subjects = (identity?.groups ?? []).map((group) => `Group ${group}`);
    return { identity, rights: [...(identity?.user ? [`User ${identity.user}`] : []), ...subjects].flatMap(rightsOf) };
  });
}
