// The objects of a large cluster: a team's namespace for each node, with five Deployments, and two DaemonSets.
import type { ApiServer } from "./api-server";

export const NODES = 500;
const PODS = 15_000;
/** The teams whose account may reach every kubelet, which gives their nodes the cluster. */
const isCareless = (team: number): boolean => team % 100 === 0;

const RBAC = "rbac.authorization.k8s.io";
const CONTROL_PLANES = 3;
const AGENTS = ["kube-proxy", "network"];
const APPS = 5;
const PODS_OF_TEAM = PODS / NODES - AGENTS.length;

const times = <T>(count: number, make: (index: number) => T): T[] => Array.from({ length: count }, (_, n) => make(n));
const named = (name: string, rest = {}): object => ({ metadata: { name }, ...rest });

function node(index: number): object {
  const key = "node-role.kubernetes.io/control-plane";
  const isControlPlane = index < CONTROL_PLANES;
  return {
    metadata: { name: `n${index}`, labels: isControlPlane ? { [key]: "" } : {} },
    spec: { taints: isControlPlane ? [{ key, effect: "NoSchedule" }] : [] },
  };
}

const podSpec = (name: string, container: object, rest = {}): object => ({
  serviceAccountName: name,
  containers: [
    {
      name,
      image: `registry.example.com/${name}:1.0`,
      env: times(8, (n) => ({ name: `SETTING_${n}`, value: `the value of setting ${n}` })),
      resources: { requests: { cpu: "100m", memory: "128Mi" } },
      readinessProbe: { httpGet: { path: "/ready", port: 8080 } },
      ...container,
    },
  ],
  ...rest,
});

async function addWorkload(api: ApiServer, kind: string, path: string, spec: object, nodes: number[]): Promise<void> {
  const [namespace, name = ""] = path.split("/");
  const labels = { app: name };
  const template = { metadata: { labels }, spec };
  const core = `/api/v1/namespaces/${namespace}`;
  await api.create(`${core}/serviceaccounts`, named(name));
  await api.create(`${core}/secrets`, named(name, { stringData: { password: path } }));
  await api.create(
    `/apis/apps/v1/namespaces/${namespace}/${kind.toLowerCase()}s`,
    named(name, { spec: { selector: { matchLabels: labels }, template } }),
  );
  const owner = kind === "Deployment" ? { kind: "ReplicaSet", name: `${name}-1` } : { kind, name };
  const metadata = {
    labels: { ...labels, "pod-template-hash": "1" },
    ownerReferences: [{ ...owner, apiVersion: "apps/v1", uid: name, controller: true }],
  };
  await api.create(
    `${core}/pods`,
    ...nodes.map((on, n) => ({
      metadata: { ...metadata, name: `${name}-${n}` },
      spec: { ...spec, nodeName: `n${on}` },
    })),
  );
}

/** Gives a subject a role of its own: in a namespace, or without one everywhere. */
export async function grant(
  api: ApiServer,
  name: string,
  subject: object,
  rules: object[],
  namespace?: string,
): Promise<void> {
  const [prefix, kind] = namespace ? [`namespaces/${namespace}/`, "Role"] : ["cluster", "ClusterRole"];
  await api.create(`/apis/${RBAC}/v1/${prefix}roles`, named(name, { rules }));
  await api.create(
    `/apis/${RBAC}/v1/${prefix}rolebindings`,
    named(name, { roleRef: { kind, name }, subjects: [subject] }),
  );
}

export const rule = (verbs: string, resources: string, group = ""): object => ({
  apiGroups: [group],
  resources: resources.split(" "),
  verbs: verbs.split(" "),
});

async function addTeam(api: ApiServer, team: number): Promise<void> {
  const namespace = `team${team}`;
  const labels = { "pod-security.kubernetes.io/enforce": "baseline" };
  await api.create("/api/v1/namespaces", { metadata: { name: namespace, labels } });
  const places = times(
    PODS_OF_TEAM,
    (n) => CONTROL_PLANES + (((team * PODS_OF_TEAM + n) * 11) % (NODES - CONTROL_PLANES)),
  );
  await Promise.all(
    times(APPS, (app) => {
      const spec = podSpec(`app${app}`, { envFrom: [{ secretRef: { name: `app${app}` } }] });
      const nodes = places.filter((_, n) => n % APPS === app);
      return addWorkload(api, "Deployment", `${namespace}/app${app}`, spec, nodes);
    }),
  );
  const account = (name: string): object => ({ kind: "ServiceAccount", namespace, name });
  await grant(api, "operator", account("app0"), [rule("get list", "secrets pods")], namespace);
  if (isCareless(team)) await grant(api, namespace, account("app1"), [rule("get", "nodes/proxy")]);
}

export async function fillCluster(api: ApiServer): Promise<void> {
  await api.create("/api/v1/nodes", ...times(NODES, node));
  for (const name of AGENTS) {
    const spec = podSpec(name, { securityContext: { privileged: true } }, { tolerations: [{ operator: "Exists" }] });
    await addWorkload(api, "DaemonSet", `kube-system/${name}`, spec, times(NODES, Number));
  }
  for (let team = 0; team < NODES; team++) await addTeam(api, team);
}
