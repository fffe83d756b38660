import { type Asset, type AssetKind, CLUSTER, type Edge, kindOf, nameOf } from "./assets";
import { ALL, Cluster, isControlPlane, tokenAccountOf } from "./cluster";
import { distinctBy, memoize } from "./collections";
import { type ClusterObjects, type Pod, qualified } from "./objects";
import { accountOf, hasEnded, isMirror, mountsToken, wayToHost } from "./pods";
import { powerEdges } from "./power-edges";
import { type Holder, holdersIn, nodeIdentity, reviewOf } from "./rights";
import { canAttract } from "./scheduling";
import type { Workload } from "./workloads";

const CLOUD_ANNOTATIONS = [
  "azure.workload.identity/client-id",
  "eks.amazonaws.com/role-arn",
  "iam.gke.io/gcp-service-account",
];
const GET_SECRET = { verb: "get", group: "", resource: "secrets" };
const MINT_TOKEN = { verb: "create", group: "", resource: "serviceaccounts/token" };

const includes = (to: Asset): Edge => ({ to, how: "includes" });

const attraction = ({ name, comesAtOnce }: Workload): Edge => ({
  to: `workload:${name}`,
  how: comesAtOnce ? "can relabel its Node to get" : "can offer itself when one is next scheduled",
  class: "attract-pods",
  waits: !comesAtOnce,
});

/** What each asset leads to. Edges are worked out when they are first asked for. */
export class Graph {
  readonly cluster: Cluster;
  readonly edgesFrom: (asset: Asset) => Edge[] = memoize((asset) => [
    ...(this.edgesByKind[kindOf(asset)]?.(nameOf(asset)) ?? []),
    ...powerEdges(this.holderOf(asset), kindOf(asset) === "kubelet", this.cluster),
  ]);
  private readonly holderOf: (asset: Asset) => Holder;
  /** Most workloads have nothing but their own Secrets, and need not be held against every node. */
  private readonly worthAttracting: Workload[];
  private readonly attraction = memoize(attraction);

  private readonly edgesByKind: Partial<Record<AssetKind, (name: string) => Edge[]>> = {
    root: (node) => (node === ALL ? this.everyNode("root") : this.onHost(node)),
    kubelet: (node) => (node === ALL ? this.everyNode("kubelet") : this.asKubelet(node)),
    account: (name) => this.cloudIdentities(name),
    secret: (name) => this.tokenIn(name),
    pod: (name) => this.inPod(this.cluster.pods.get(name)!),
    workload: (name) => this.inWorkload(this.cluster.workloads.get(name)!),
    accounts: (namespace) => this.cluster.accountsIn(namespace).map((each) => includes(`account:${qualified(each)}`)),
    secrets: (namespace) =>
      this.cluster
        .secretsIn(namespace)
        .flatMap((secret) => (tokenAccountOf(secret) ? includes(`secret:${qualified(secret)}`) : [])),
    pods: (namespace) => this.running(this.cluster.podsIn(namespace)),
    "pods-on": (node) => this.running(node === ALL ? this.cluster.podsIn(ALL) : (this.cluster.podsOn.get(node) ?? [])),
    "new-pods": (namespace) => this.withNewPod(namespace),
    "debug-pods": (namespace) => this.withDebugContainer(namespace),
    scheduling: () =>
      this.worthAttracting
        .filter(({ spec }) => !spec.nodeName)
        .map((workload) => ({ ...attraction(workload), how: "can draw to a node that it holds" })),
  };

  constructor(objects: ClusterObjects) {
    this.cluster = new Cluster(objects);
    this.holderOf = holdersIn(objects);
    const leadsOn = (asset: Asset): boolean => this.edgesFrom(asset).length > 0;
    this.worthAttracting = [...this.cluster.workloads.values()].filter(
      ({ name, comesAtOnce }) => comesAtOnce || this.edgesFrom(`workload:${name}`).some(({ to }) => leadsOn(to)),
    );
  }

  /** The workloads that a node could be given, of all or of some. */
  attractedBy(name: string, among: Iterable<Workload> = this.cluster.workloads.values()): Workload[] {
    const node = this.cluster.nodes.get(name);
    return node ? [...among].filter(({ spec }) => canAttract(node, spec)) : [];
  }

  private everyNode(kind: "root" | "kubelet"): Edge[] {
    return [...this.cluster.nodes.keys()].map((node) => includes(`${kind}:${node}`));
  }

  private onHost(name: string): Edge[] {
    const node = this.cluster.nodes.get(name);
    return [
      ...(node && isControlPlane(node) ? [{ to: CLUSTER, how: "holds the CA's key" }] : []),
      { to: `kubelet:${name}`, how: "holds" },
    ];
  }

  /**
   * A node may ask for the token of any pod that is bound to it, even one that has ended. Only a feature gate, which no
   * object shows, refuses it that of a pod that mounts none.
   */
  private asKubelet(node: string): Edge[] {
    const asked = (action: typeof GET_SECRET, object: string): Edge["reviews"] => {
      const [namespace = "", name] = object.split("/");
      return [reviewOf(nodeIdentity(node), action, namespace, name)];
    };
    const pods = (this.cluster.podsOn.get(node) ?? []).filter((pod) => !isMirror(pod));
    const held = pods.flatMap((pod): Edge[] => {
      const account = accountOf(pod.spec, pod.metadata.namespace!);
      const how = `runs ${this.runnerOf(pod)}`;
      return [
        ...(this.cluster.accounts.has(account)
          ? [{ to: `account:${account}` as const, how, reviews: asked(MINT_TOKEN, account) }]
          : []),
        ...this.cluster
          .secretsOfPod(pod)
          .map((secret): Edge => ({ to: `secret:${secret}`, how, reviews: asked(GET_SECRET, secret) })),
      ];
    });
    return [...distinctBy(held, ({ to }) => to), ...this.attractedBy(node, this.worthAttracting).map(this.attraction)];
  }

  /** By its controller, so that the chains of many nodes read alike. */
  private runnerOf(pod: Pod): string {
    const { namespace, labels, ownerReferences } = pod.metadata;
    const owner = ownerReferences?.find(({ controller }) => controller);
    if (!owner) return `pod ${qualified(pod)}`;
    const suffix = `-${labels?.["pod-template-hash"]}`;
    return owner.kind === "ReplicaSet" && owner.name.endsWith(suffix)
      ? `Deployment ${namespace}/${owner.name.slice(0, -suffix.length)}`
      : `${owner.kind} ${namespace}/${owner.name}`;
  }

  private cloudIdentities(account: string): Edge[] {
    const annotations = this.cluster.accounts.get(account)?.metadata.annotations ?? {};
    return CLOUD_ANNOTATIONS.filter((key) => annotations[key]).map((key) => ({
      to: `cloud:${annotations[key]}`,
      how: `is annotated with ${key}`,
      class: "cloud-identity",
    }));
  }

  private tokenIn(name: string): Edge[] {
    const secret = this.cluster.secrets.get(name);
    const account = secret && tokenAccountOf(secret);
    return account && this.cluster.accounts.has(account) ? [{ to: `account:${account}`, how: "is a token of" }] : [];
  }

  private running(pods: Pod[]): Edge[] {
    return pods.filter((pod) => pod.spec.nodeName && !hasEnded(pod)).map((pod) => includes(`pod:${qualified(pod)}`));
  }

  private inPod(pod: Pod): Edge[] {
    const { spec, metadata } = pod;
    const escape = spec.nodeName && wayToHost(spec);
    return [
      ...(escape ? [{ to: `root:${spec.nodeName}` as const, how: escape }] : []),
      ...(mountsToken(spec) ? [{ to: `account:${accountOf(spec, metadata.namespace!)}` as const, how: "mounts" }] : []),
      ...this.cluster.secretsOfPod(pod).map((secret): Edge => ({ to: `secret:${secret}`, how: "uses" })),
    ];
  }

  private inWorkload({ account, secrets }: Workload): Edge[] {
    return [
      ...(this.cluster.accounts.has(account) ? [{ to: `account:${account}` as const, how: "runs as" }] : []),
      ...secrets
        .filter((name) => this.cluster.secrets.has(name))
        .map((name): Edge => ({ to: `secret:${name}`, how: "uses" })),
    ];
  }

  private privilegedAmong(namespace: string): string[] {
    const namespaces = namespace === ALL ? [...this.cluster.namespaces.keys()] : [namespace];
    return namespaces.filter((each) => this.cluster.admitsPrivileged(each));
  }

  /** A pod that names its node passes the scheduler, and so the taints. */
  private withNewPod(namespace: string): Edge[] {
    const [open] = this.privilegedAmong(namespace);
    return [
      ...(open ? [{ to: `root:${ALL}` as const, how: `may be privileged in ${open}` }] : []),
      { to: `accounts:${namespace}`, how: "may run as" },
      { to: `secrets:${namespace}`, how: "may mount" },
    ];
  }

  private withDebugContainer(namespace: string): Edge[] {
    const hosts = this.privilegedAmong(namespace).flatMap((open) =>
      this.cluster
        .podsIn(open)
        .filter((pod) => pod.spec.nodeName && !hasEnded(pod) && !isMirror(pod))
        .map((pod): Edge => ({ to: `root:${pod.spec.nodeName}`, how: `may be privileged in ${qualified(pod)}` })),
    );
    return [
      ...distinctBy(hosts, ({ to }) => to),
      includes(`pods:${namespace}`),
      { to: `secrets:${namespace}`, how: "may take into its environment" },
    ];
  }
}
