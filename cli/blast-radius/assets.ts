import type { PowerName } from "../../policy/src/rights/powers";
import { ALL } from "./cluster";

const within = (namespace: string): string => (namespace === ALL ? "in any namespace" : `in ${namespace}`);
const nodeNamed = (name: string): string => (name === ALL ? "every node" : name);

/** The kinds of thing that an intruder can come to have, and how each reads. */
const descriptions = {
  cluster: () => "the whole cluster",
  root: (node) => `root on ${nodeNamed(node)}`,
  kubelet: (node) => `the identity of ${nodeNamed(node)}`,
  account: (name) => `account ${name}`,
  user: (name) => `user ${name}`,
  group: (name) => `group ${name}`,
  /** Where it is bound, then the role's kind and name. */
  role: (name) => name.replace(/^(\S+) (.*)$/s, (_, scope: string, role: string) => `${role} ${within(scope)}`),
  admin: (namespace) => `every right ${within(namespace)}`,
  secret: (name) => `Secret ${name}`,
  pod: (name) => `code in pod ${name}`,
  workload: (name) => `a pod of ${name}`,
  accounts: (namespace) => `every account ${within(namespace)}`,
  secrets: (namespace) => `every Secret ${within(namespace)}`,
  pods: (namespace) => `code in every pod ${within(namespace)}`,
  "pods-on": (node) => `code in every pod on ${nodeNamed(node)}`,
  "new-pods": (namespace) => `a pod of its own making ${within(namespace)}`,
  "debug-pods": (namespace) => `a container of its own in every pod ${within(namespace)}`,
  scheduling: () => "the labels and status of other Nodes",
  traffic: (namespace) => `the traffic of Services ${within(namespace)}`,
  evictions: (namespace) => `the eviction of pods ${within(namespace)}`,
  "pod-specs": () => "every pod's spec, plain environment values included",
  cloud: (role) => `the cloud identity ${role}`,
} satisfies Record<string, (name: string) => string>;

export type AssetKind = keyof typeof descriptions;
export type Asset = `${AssetKind}:${string}`;

export const CLUSTER: Asset = "cluster:";

export const kindOf = (asset: Asset): AssetKind => asset.slice(0, asset.indexOf(":")) as AssetKind;
export const nameOf = (asset: Asset): string => asset.slice(asset.indexOf(":") + 1);
export const describe = (asset: Asset): string => descriptions[kindOf(asset)](nameOf(asset));

/** The question of a SubjectAccessReview. */
export interface Review {
  user?: string;
  groups?: string[];
  resourceAttributes: {
    verb: string;
    group: string;
    resource: string;
    subresource?: string;
    namespace?: string;
    name?: string;
  };
}

export type PathClass = PowerName | "attract-pods" | "steal-pods" | "cloud-identity";

/** One way from an asset to another. */
export interface Edge {
  to: Asset;
  how: string;
  /** Set where somebody granted this, and could take it back. */
  class?: PathClass;
  /** The binding that grants it. */
  grant?: string;
  /** The API server must allow all of these. */
  reviews?: Review[];
  /** It needs something that the intruder cannot cause, such as a pod's restart. */
  waits?: boolean;
}
