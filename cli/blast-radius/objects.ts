// The fields of API objects that the analysis reads. Whole objects fit these types too.

export interface Metadata {
  name: string;
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: { kind: string; name: string; controller?: boolean }[];
}

export interface ApiObject {
  metadata: Metadata;
}

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export interface Node extends ApiObject {
  spec?: { taints?: Taint[] };
  status?: { addresses?: { type: string; address: string }[] };
}

export interface Reference {
  name?: string;
  namespace?: string;
}

export interface Container {
  command?: string[];
  args?: string[];
  env?: { valueFrom?: { secretKeyRef?: Reference } }[];
  envFrom?: { secretRef?: Reference }[];
  securityContext?: {
    privileged?: boolean;
    capabilities?: { add?: string[] };
    windowsOptions?: { hostProcess?: boolean };
  };
}

export interface Volume {
  name: string;
  hostPath?: { path: string };
  persistentVolumeClaim?: { claimName: string };
  ephemeral?: object;
  projected?: { sources?: { secret?: Reference; serviceAccountToken?: object }[] };
  /** Each other kind of volume names its Secrets in one of a few fields. */
  [kind: string]: unknown;
}

export interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

export interface SelectorTerm {
  matchExpressions?: Requirement[];
  matchFields?: Requirement[];
}

export interface PodSpec {
  nodeName?: string;
  serviceAccountName?: string;
  hostPID?: boolean;
  containers?: Container[];
  initContainers?: Container[];
  ephemeralContainers?: Container[];
  imagePullSecrets?: Reference[];
  volumes?: Volume[];
  nodeSelector?: Record<string, string>;
  tolerations?: (Partial<Taint> & { operator?: string })[];
  affinity?: {
    nodeAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: { nodeSelectorTerms?: SelectorTerm[] } };
  };
}

export interface Pod extends ApiObject {
  spec: PodSpec;
  status?: { phase?: string };
}

export interface Controller extends ApiObject {
  spec: { template: { spec: PodSpec } };
}

export interface CronJob extends ApiObject {
  spec: { jobTemplate: Pick<Controller, "spec"> };
}

export interface PersistentVolume extends ApiObject {
  spec: { claimRef?: Reference; [kind: string]: unknown };
}

export interface Role extends ApiObject {
  /** The API server has already filled in those of an aggregated role. */
  rules?: { apiGroups?: string[]; resources?: string[]; verbs: string[]; resourceNames?: string[] }[] | null;
}

export interface Binding extends ApiObject {
  roleRef: { kind: string; name: string };
  subjects?: { kind: string; name: string; namespace?: string }[] | null;
}

/** Never its data. */
export interface Secret extends ApiObject {
  type?: string;
}

export interface ConfigMap extends ApiObject {
  data?: Record<string, string>;
}

/** What Pod Security does in a namespace that has no label for it. No API object says so. */
export interface PodSecurityDefaults {
  enforce: string;
  exemptNamespaces: string[];
}

/** All that the analysis knows of a cluster. The lists have their names in the API. */
export interface ClusterObjects {
  nodes: Node[];
  namespaces: ApiObject[];
  pods: Pod[];
  serviceaccounts: ApiObject[];
  secrets: Secret[];
  persistentvolumes: PersistentVolume[];
  /** Those in kube-system. Only the records of lost nodes need their data. */
  configmaps: ConfigMap[];
  daemonsets: Controller[];
  deployments: Controller[];
  statefulsets: Controller[];
  cronjobs: CronJob[];
  roles: Role[];
  clusterroles: Role[];
  rolebindings: Binding[];
  clusterrolebindings: Binding[];
  /** Without it, such a namespace is taken to admit any pod. */
  podSecurity?: PodSecurityDefaults;
}

export const qualified = ({ metadata: { namespace, name } }: ApiObject): string =>
  namespace ? `${namespace}/${name}` : name;
