import type { ClusterObjects } from "../../../cli/blast-radius/objects";

export const CONTROL_PLANE = "node-role.kubernetes.io/control-plane";
export const POOL = "node-restriction.kubernetes.io/pool";
export const RBAC = "rbac.authorization.k8s.io";

/** From `namespace/name`, or a name alone. */
export function named(path: string, extra = {}) {
  const [name, namespace] = path.split("/").reverse();
  return { metadata: { name, namespace, ...extra } };
}

export const rule = (verbs: string, resources: string, group = "", ...resourceNames: string[]) => ({
  apiGroups: [group],
  resources: resources.split(" "),
  verbs: verbs.split(" "),
  resourceNames,
});

export const token = { name: "token", projected: { sources: [{ serviceAccountToken: {} }] } };
export const privileged = { containers: [{ securityContext: { privileged: true } }] };

/**
 * A control plane and two workers. w1 runs app/web, and w2 runs shop/till. kube-system has a privileged pod on each
 * node, and an administrator's account that no pod uses.
 */
export class Fixture {
  readonly objects: ClusterObjects = {
    nodes: [
      {
        ...named("cp", { labels: { [CONTROL_PLANE]: "" } }),
        spec: { taints: [{ key: CONTROL_PLANE, effect: "NoSchedule" }] },
      },
      named("w1"),
      named("w2"),
    ],
    namespaces: ["app", "shop", "kube-system"].map((name) => named(name)),
    podSecurity: { enforce: "baseline", exemptNamespaces: ["kube-system"] },
    pods: [],
    serviceaccounts: [],
    secrets: ["app/own", "shop/cards"].map((path) => named(path)),
    persistentvolumes: [],
    configmaps: [],
    daemonsets: [],
    deployments: [],
    statefulsets: [],
    cronjobs: [],
    roles: [],
    clusterroles: [],
    rolebindings: [],
    clusterrolebindings: [],
  };

  constructor() {
    this.pod("app/web", "w1", { imagePullSecrets: [{ name: "own" }] });
    this.pod("shop/till", "w2", { volumes: [token, { name: "cards", secret: { secretName: "cards" } }] });
    for (const node of ["cp", "w1", "w2"]) this.pod(`kube-system/proxy-${node}`, node, privileged);
    this.admin("kube-system/boss");
  }

  account(path: string, extra = {}) {
    this.objects.serviceaccounts.push(named(path, extra));
    return this;
  }

  /** With an account of the same name. */
  pod(path: string, nodeName: string, spec = {}, extra = {}) {
    const object = named(path, extra);
    this.objects.pods.push({ ...object, spec: { nodeName, serviceAccountName: object.metadata.name, ...spec } });
    return this.account(path);
  }

  /** With an account of the same name. */
  workload(list: "daemonsets" | "deployments" | "statefulsets", path: string, spec = {}) {
    const object = named(path);
    this.objects[list].push({
      ...object,
      spec: { template: { spec: { serviceAccountName: object.metadata.name, ...spec } } },
    });
    return this.account(path);
  }

  /** To an account's path or to a subject, in a namespace or in "*". */
  grant(to: string | { kind: string; name: string }, scope: string, ...rules: ReturnType<typeof rule>[]) {
    const name = `role${this.objects.clusterroles.length}`;
    this.objects.clusterroles.push({ ...named(name), rules });
    const subject = typeof to === "string" ? { kind: "ServiceAccount", ...named(to).metadata } : to;
    const binding = { roleRef: { kind: "ClusterRole", name }, subjects: [subject] };
    if (scope === "*") this.objects.clusterrolebindings.push({ ...named(name), ...binding });
    else this.objects.rolebindings.push({ ...named(`${scope}/${name}`), ...binding });
    return this;
  }

  admin = (path: string) => this.account(path).grant(path, "*", rule("*", "*", "*"));

  tokenSecret(path: string, account: string, type = "kubernetes.io/service-account-token") {
    this.objects.secrets.push({
      ...named(path, { annotations: { "kubernetes.io/service-account.name": account } }),
      type,
    });
    return this;
  }
}
