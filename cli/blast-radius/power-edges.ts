import { type Action, allowed } from "../../policy/src/rights/permission";
import { companions, isAllPowerful, type PowerName, powers } from "../../policy/src/rights/powers";
import { type Asset, CLUSTER, type Edge } from "./assets";
import { ALL, type Cluster } from "./cluster";
import { distinctBy } from "./collections";
import { type Holder, reviewOf, type Right } from "./rights";

/** One action that a right allows, on one name or on all. */
interface Use extends Action {
  scope: string;
  name?: string;
  grant: string;
}

interface Gain {
  to: Asset;
  /** What else the holder needs for it, and has. */
  needs?: Use[];
  waits?: boolean;
}

interface Context {
  cluster: Cluster;
  isKubelet: boolean;
  /** The holder's uses of these actions, on any name. */
  usesOf(actions: Action[]): Use[];
}

type Gains = (use: Use, context: Context) => (Asset | Gain)[];

/** A RoleBinding gives nothing on these. */
const CLUSTER_SCOPED =
  /^(nodes|users|groups|signers|certificatesigningrequests|persistentvolumes|clusterrolebindings|(mutating|validating)\w+)(\/|$)/;
/** What NodeRestriction holds to a node's own objects, whatever RBAC says. */
const RESTRICTED = /^(pods(\/(status|eviction|ephemeralcontainers))?|nodes(\/status)?|serviceaccounts\/token)$/;
const CLIENT_SIGNER = "kubernetes.io/kube-apiserver-client";

const isRestricted = ({ verb, resource }: Action): boolean =>
  RESTRICTED.test(resource) && !["list", "watch"].includes(verb);

/** A request to create an object has no name yet, so a rule with names never allows one. */
const canBeNamed = ({ verb, resource }: Action): boolean =>
  verb !== "deletecollection" && (verb !== "create" || resource.includes("/"));

function usesIn({ permission, scope, grant }: Right, actions: Action[]): Use[] {
  return allowed(permission, actions)
    .filter(({ resource }) => scope === ALL || !CLUSTER_SCOPED.test(resource))
    .flatMap((action): Use[] => {
      if (!permission.names) return [{ ...action, scope, grant }];
      return canBeNamed(action) ? permission.names.map((name) => ({ ...action, scope, name, grant })) : [];
    });
}

/** The set in the use's scope, or the objects there that have the use's name. */
const oneOrAll =
  (one: "secret" | "account" | "pod", all: "secrets" | "accounts" | "pods"): Gains =>
  ({ scope, name }, { cluster }) => {
    if (name === undefined) return [`${all}:${scope}`];
    const named = (scope === ALL ? [...cluster.namespaces.keys()] : [scope]).map((each) => `${each}/${name}`);
    return named.filter((each) => cluster[all].has(each)).map((each): Asset => `${one}:${each}`);
  };

const secrets = oneOrAll("secret", "secrets");
const accounts = oneOrAll("account", "accounts");
const pods = oneOrAll("pod", "pods");

const everythingIn = (scope: string): Asset => (scope === ALL ? CLUSTER : `admin:${scope}`);
/** Where both apply, if anywhere. */
const overlap = (a: string, b: string): string | undefined => (a === ALL ? b : b === ALL || a === b ? a : undefined);

const createPods: Gains = (use, { usesOf }) => {
  const pass = usesOf(companions.passPodSecurity).find(({ scope, name }) => overlap(use.scope, name ?? scope));
  return [`new-pods:${use.scope}`, ...(pass ? [{ to: `root:${ALL}` as const, needs: [pass] }] : [])];
};

const bind: Gains = (use, { usesOf }) =>
  usesOf(companions.writeBindings).flatMap((write): Gain[] => {
    const isClusterWide = write.resource === "clusterrolebindings";
    if (isClusterWide && (use.scope !== ALL || use.resource === "roles")) return [];
    const both = overlap(use.scope, write.scope);
    if (both === undefined) return [];
    // RoleBindings anywhere stop short of a cluster-wide one. kube-system is where they are worth most.
    const scope = both === ALL && !isClusterWide ? "kube-system" : both;
    const kind = use.resource === "roles" ? "Role" : "ClusterRole";
    const isUnlimited = use.name === undefined || isAllPowerful(use.name);
    return [{ to: isUnlimited ? everythingIn(scope) : `role:${scope} ${kind} ${use.name}`, needs: [write] }];
  });

const escalate: Gains = (use, { usesOf }) =>
  usesOf(companions.changeRoles).flatMap((change): Gain[] => {
    const both = overlap(use.scope, change.scope);
    if (both === undefined || change.resource !== use.resource) return [];
    if (use.resource === "roles") return [{ to: `admin:${both === ALL ? "kube-system" : both}`, needs: [change] }];
    return use.scope === ALL && change.scope === ALL ? [{ to: CLUSTER, needs: [change] }] : [];
  });

const impersonate: Gains = (use, context) => {
  const { resource, name } = use;
  if (resource === "serviceaccounts") return accounts(use, context);
  if (name === undefined || isAllPowerful(name)) return [CLUSTER];
  if (resource === "groups") return [`group:${name}`];
  return [name.startsWith("system:node:") ? `kubelet:${name.slice("system:node:".length)}` : `user:${name}`];
};

/** One caller must have both rights. Any node can file a request with the general signer, but not for another node. */
const approveCertificates: Gains = ({ name = "kubernetes.io/*" }, { usesOf, isKubelet }) => {
  const [approval] = usesOf(companions.updateApprovals);
  const [request] = usesOf(companions.requestCertificates);
  if (!approval) return [];
  if (name === "kubernetes.io/*" || name === CLIENT_SIGNER) return [{ to: CLUSTER, needs: [approval] }];
  const enrols = name === `${CLIENT_SIGNER}-kubelet` && request && !isKubelet;
  return enrols ? [{ to: `kubelet:${ALL}`, needs: [approval, request] }] : [];
};

const gains: Record<PowerName, Gains> = {
  "cluster-admin": ({ scope, name }) => (scope === ALL && name === undefined ? [CLUSTER] : []),
  "read-secrets": secrets,
  // Kubernetes fills a new Secret with the token of the account that it names. A patch answers with the contents.
  "write-secrets": (use, context) => (use.verb === "create" ? [`accounts:${use.scope}`] : secrets(use, context)),
  "mint-tokens": accounts,
  "create-pods": createPods,
  "exec-pods": pods,
  "modify-pods": pods,
  "ephemeral-containers": (use, context) => (use.name ? pods(use, context) : [`debug-pods:${use.scope}`]),
  "nodes-proxy": ({ name }) => [`pods-on:${name ?? ALL}`],
  bind,
  escalate,
  impersonate,
  "approve-certificates": approveCertificates,
  "enrol-nodes": (_, { usesOf, isKubelet }) => {
    const [request] = isKubelet ? [] : usesOf(companions.requestCertificates);
    return request ? [{ to: `kubelet:${ALL}`, needs: [request] }] : [];
  },
  // One that only validates sees each Secret as it is written.
  webhooks: ({ resource }) => [{ to: resource.startsWith("mutating") ? CLUSTER : `secrets:${ALL}`, waits: true }],
  "aws-auth": ({ scope, name = "aws-auth" }, { cluster }) =>
    cluster.hasAwsAuth && name === "aws-auth" && overlap(scope, "kube-system") ? [CLUSTER] : [],
  "modify-nodes": () => ["scheduling:"],
  "evict-pods": ({ scope, name }) => (name === undefined ? [`evictions:${scope}`] : []),
  // The address in a Service's status can be any other Service's (CVE-2020-8554).
  "redirect-traffic": ({ scope, resource }) => [`traffic:${resource === "services/status" ? ALL : scope}`],
  "list-pods": ({ scope, name }) => (scope === ALL && name === undefined ? ["pod-specs:"] : []),
};

const said = ({ verb, resource, name }: Use): string =>
  verb === "*" ? "do anything" : [verb, resource, name].filter(Boolean).join(" ");

/** Where a holder's rights lead: one edge for each power, binding and gain. */
export function powerEdges({ identity, rights }: Holder, isKubelet: boolean, cluster: Cluster): Edge[] {
  if (rights.length === 0) return [];
  const usesOf = (actions: Action[]): Use[] =>
    rights.flatMap((right) => usesIn(right, actions)).filter((use) => !(isKubelet && isRestricted(use)));

  function edgesOf(power: PowerName): Edge[] {
    const edges = usesOf(powers[power].actions).flatMap((use) =>
      gains[power](use, { cluster, isKubelet, usesOf }).map((gain): Edge => {
        const { to, needs = [], waits }: Gain = typeof gain === "string" ? { to: gain } : gain;
        const uses = [use, ...needs];
        const reviews = identity && uses.map((each) => reviewOf(identity, each, each.scope, each.name));
        return { to, how: `may ${uses.map(said).join(" and ")}`, class: power, grant: use.grant, reviews, waits };
      }),
    );
    return distinctBy(edges, ({ to, grant }) => `${to} ${grant}`);
  }

  const edges = (Object.keys(gains) as PowerName[]).flatMap(edgesOf);
  // What else such a binding allows would only repeat it.
  const total = new Set(edges.filter((edge) => edge.class === "cluster-admin").map(({ grant }) => grant));
  return edges.filter((edge) => edge.class === "cluster-admin" || !total.has(edge.grant));
}
