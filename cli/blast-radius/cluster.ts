import { groupBy, memoize } from "./collections";
import { type LostNode, lostNodesIn } from "./lost";
import { type ApiObject, type ClusterObjects, type Node, type Pod, qualified, type Secret } from "./objects";
import { claimsOf, secretsOf, secretsOfVolume } from "./pods";
import { type Workload, workloadsOf } from "./workloads";

/** In place of a namespace or a node: every one. */
export const ALL = "*";

const byName = <T extends ApiObject>(objects: T[]): Map<string, T> =>
  new Map(objects.map((object) => [qualified(object), object]));

function byNamespace<T extends ApiObject>(objects: T[]): (namespace: string) => T[] {
  const groups = groupBy(objects, ({ metadata }) => metadata.namespace);
  return (namespace) => (namespace === ALL ? objects : (groups.get(namespace) ?? []));
}

/** No kubelet can give itself these labels. */
export const isControlPlane = ({ metadata: { labels = {} } }: Node): boolean =>
  ["control-plane", "master"].some((role) => `node-role.kubernetes.io/${role}` in labels);

export function tokenAccountOf({ type, metadata }: Secret): string | undefined {
  const name = metadata.annotations?.["kubernetes.io/service-account.name"];
  return type === "kubernetes.io/service-account-token" && name ? `${metadata.namespace}/${name}` : undefined;
}

/** The cluster's objects, indexed. */
export class Cluster {
  readonly nodes: Map<string, Node>;
  readonly lostNodes: Map<string, LostNode>;
  readonly namespaces: Map<string, ApiObject>;
  readonly pods: Map<string, Pod>;
  readonly accounts: Map<string, ApiObject>;
  readonly secrets: Map<string, Secret>;
  readonly workloads: Map<string, Workload>;
  readonly podsOn: Map<string, Pod[]>;
  readonly podsIn: (namespace: string) => Pod[];
  readonly accountsIn: (namespace: string) => ApiObject[];
  readonly secretsIn: (namespace: string) => Secret[];
  /** Those that exist, its claims' included. */
  readonly secretsOfPod: (pod: Pod) => string[];
  readonly hasAwsAuth: boolean;

  constructor(private readonly objects: ClusterObjects) {
    this.nodes = byName(objects.nodes);
    this.lostNodes = new Map(lostNodesIn(objects.configmaps).map((node) => [node.name, node]));
    this.namespaces = byName(objects.namespaces);
    this.pods = byName(objects.pods);
    this.accounts = byName(objects.serviceaccounts);
    this.secrets = byName(objects.secrets);
    this.workloads = new Map(workloadsOf(objects).map((workload) => [workload.name, workload]));
    this.podsOn = groupBy(objects.pods, ({ spec }) => spec.nodeName);
    this.podsIn = byNamespace(objects.pods);
    this.accountsIn = byNamespace(objects.serviceaccounts);
    this.secretsIn = byNamespace(objects.secrets);
    this.hasAwsAuth = objects.configmaps.some((map) => qualified(map) === "kube-system/aws-auth");

    const volumes = groupBy(
      objects.persistentvolumes,
      ({ spec: { claimRef } }) => claimRef && `${claimRef.namespace}/${claimRef.name}`,
    );
    this.secretsOfPod = memoize((pod) =>
      [
        ...secretsOf(pod.spec, pod.metadata.namespace!),
        ...claimsOf(pod).flatMap((claim) => volumes.get(claim)?.flatMap(secretsOfVolume) ?? []),
      ].filter((name) => this.secrets.has(name)),
    );
  }

  admitsPrivileged(namespace: string): boolean {
    const { enforce = "privileged", exemptNamespaces = [] as string[] } = this.objects.podSecurity ?? {};
    const label = this.namespaces.get(namespace)?.metadata.labels?.["pod-security.kubernetes.io/enforce"];
    return exemptNamespaces.includes(namespace) || (label ?? enforce) === "privileged";
  }
}
