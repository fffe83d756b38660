import type { Action } from "./permission";

/** A kind of right that reaches beyond its holder. The pack's rules and `bulkhead blast-radius` both go by these. */
export interface Power {
  /** Any one of them gives it. */
  actions: Action[];
  fix: string;
  /** The pack's rule that refuses it before it is granted. */
  rule?: string;
}

const RBAC = "rbac.authorization.k8s.io";
const ADMISSION = "admissionregistration.k8s.io";
const CERTIFICATES = "certificates.k8s.io";
const CHANGE = "update patch";
const WRITE = `create ${CHANGE}`;

const on = (verbs: string, resources: string, group = ""): Action[] =>
  resources.split(" ").flatMap((resource) => verbs.split(" ").map((verb) => ({ verb, group, resource })));

export const powers = {
  "cluster-admin": {
    // Every verb on the core group includes impersonation.
    actions: on("*", "*"),
    fix: "Bind a role with only the rights that it needs.",
    rule: "rbac-no-cluster-admin-account",
  },
  "read-secrets": {
    actions: on("list watch get", "secrets"),
    fix: "Name the Secrets in resourceNames, or mount them and drop the right.",
  },
  "write-secrets": {
    actions: on(WRITE, "secrets"),
    fix: "Create the Secrets beforehand and name them in resourceNames, or give it a namespace of its own.",
  },
  "mint-tokens": {
    actions: on("create", "serviceaccounts/token"),
    fix: "Name the accounts in resourceNames.",
  },
  "create-pods": {
    actions: [
      ...on("create", "pods"),
      ...on(WRITE, "daemonsets deployments replicasets statefulsets", "apps"),
      ...on(WRITE, "jobs cronjobs", "batch"),
      ...on(WRITE, "replicationcontrollers"),
    ],
    fix: "Limit it to namespaces that enforce Pod Security and hold no stronger account.",
  },
  "exec-pods": {
    // A WebSocket starts with a GET.
    actions: on("create get", "pods/exec pods/attach"),
    fix: "Remove it, or limit it to namespaces with no privileged pod and no stronger account.",
  },
  "modify-pods": {
    actions: on(CHANGE, "pods"),
    fix: "Remove it, or limit it to namespaces with no privileged pod and no stronger account.",
  },
  "ephemeral-containers": {
    actions: on(CHANGE, "pods/ephemeralcontainers"),
    fix: "Leave debugging to people.",
  },
  "nodes-proxy": {
    actions: on("create get", "nodes/proxy"),
    fix: "Grant nodes/metrics, nodes/stats or nodes/log in its place.",
    rule: "rbac-no-nodes-proxy",
  },
  bind: {
    actions: on("bind", "clusterroles roles", RBAC),
    fix: "Limit bind to harmless roles with resourceNames.",
    rule: "rbac-no-escalation",
  },
  escalate: {
    actions: on("escalate", "clusterroles roles", RBAC),
    fix: "Remove the verb, and spell out verbs where there is a *.",
    rule: "rbac-no-escalation",
  },
  impersonate: {
    actions: on("impersonate", "users groups serviceaccounts"),
    fix: "Limit impersonate to harmless names with resourceNames.",
    rule: "rbac-no-escalation",
  },
  "approve-certificates": {
    actions: on("approve", "signers", CERTIFICATES),
    fix: "Name a signer of its own in resourceNames, not one that issues the API's client certificates.",
  },
  "enrol-nodes": {
    actions: on("create", "certificatesigningrequests/nodeclient", CERTIFICATES),
    fix: "Remove it. A node renews its own certificate with selfnodeclient.",
  },
  webhooks: {
    actions: on(
      WRITE,
      "mutatingwebhookconfigurations mutatingadmissionpolicies validatingwebhookconfigurations",
      ADMISSION,
    ),
    fix: "Install the configuration with the workload, and drop the right.",
  },
  "aws-auth": {
    actions: on(CHANGE, "configmaps"),
    fix: "Name the ConfigMaps in resourceNames, and leave aws-auth out.",
  },
  "modify-nodes": {
    actions: on(CHANGE, "nodes nodes/status"),
    fix: "Remove it, or have an admission policy hold each pod's token to its own Node.",
  },
  "evict-pods": {
    actions: [...on("delete deletecollection", "pods"), ...on("create", "pods/eviction"), ...on("delete", "nodes")],
    fix: "Limit it to the namespaces that it looks after.",
  },
  "redirect-traffic": {
    actions: [
      ...on(CHANGE, "pods/status services/status"),
      ...on(WRITE, "services endpoints"),
      ...on(WRITE, "endpointslices", "discovery.k8s.io"),
    ],
    fix: "Limit it to the namespaces that it looks after.",
  },
  "list-pods": {
    actions: on("list watch", "pods"),
    fix: "Limit it to the namespaces that it looks after.",
  },
} satisfies Record<string, Power>;

export type PowerName = keyof typeof powers;

/** Rights that are harmless alone, and complete or widen a power. */
export const companions = {
  writeBindings: on(WRITE, "clusterrolebindings rolebindings", RBAC),
  changeRoles: on(CHANGE, "clusterroles roles", RBAC),
  requestCertificates: on("create", "certificatesigningrequests", CERTIFICATES),
  updateApprovals: on(CHANGE, "certificatesigningrequests/approval", CERTIFICATES),
  /** A volume on a host's path, or a namespace's label, gets a pod past Pod Security. */
  passPodSecurity: [...on("create", "persistentvolumes"), ...on(CHANGE, "namespaces")],
} satisfies Record<string, Action[]>;

export const secretAccess: Action[] = [
  ...powers["read-secrets"].actions,
  ...powers["write-secrets"].actions,
  ...on("delete deletecollection", "secrets"),
];

/** The role and the group that may do everything. */
export const isAllPowerful = (name: string): boolean => /^(cluster-admin|system:masters)$/.test(name);
