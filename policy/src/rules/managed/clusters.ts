import type { Resource } from "../../core/resource";
import { type Finding, defineRule } from "../../core/rule";
import { UNKNOWN, dig, isFalse, isTrue, text } from "../../core/values";
import { eksAdmins, eksNodeIdentities, nodeRolesAsAdmins } from "./eks";

/** A property of a type of cluster, the values that are unsafe, and what they mean. */
interface Setting extends Pick<Finding, "cause" | "fix"> {
  type: RegExp;
  at: string;
  unsafe(value: unknown): boolean;
}

const AKS = /^azure-native:containerservice\b.*:ManagedCluster$/;
const AKS_CLASSIC = /^azure:containerservice\b.*:KubernetesCluster$/;
const GKE = /^gcp:container\/cluster:Cluster$/;
const GKE_NATIVE = /^google-native:container\/\w+:Cluster$/;
const EKS = /^aws(-native)?:eks\b.*:Cluster$/;

/** One setting, under the name that each provider has for it. */
const named = (places: [RegExp, string][], setting: Omit<Setting, "type" | "at">): Setting[] =>
  places.map(([type, at]) => ({ type, at, ...setting }));
const onGke = (at: string, native = at): [RegExp, string][] => [
  [GKE, at],
  [GKE_NATIVE, native],
];

const IDENTITY = named(onGke("enableShieldedNodes", "shieldedNodes.enabled"), {
  unsafe: isFalse,
  cause:
    "Without Shielded Nodes, a pool shares a bootstrap key in its metadata, with which one node can pass for another.",
  fix: "Turn Shielded Nodes on.",
});

const ADMINS = [
  ...named(
    [
      [AKS, "disableLocalAccounts"],
      [AKS_CLASSIC, "localAccountDisabled"],
    ],
    {
      unsafe: (value) => !isTrue(value),
      cause: "AKS keeps local accounts, whose certificate is in system:masters and outlasts any change to RBAC.",
      fix: "Sign in with Microsoft Entra ID, and set this to true.",
    },
  ),
  ...named(onGke("masterAuth.clientCertificateConfig.issueClientCertificate"), {
    unsafe: isTrue,
    cause: "GKE issues a standing client certificate, which cannot be revoked.",
    fix: "Set it to false, and sign in with IAM.",
  }),
  ...named(onGke("masterAuth.username"), {
    unsafe: (value) => !!text(value),
    cause: "GKE takes a static password for an administrator.",
    fix: "Remove the user name and the password, and sign in with IAM.",
  }),
  ...named([[EKS, "accessConfig.authenticationMode"]], {
    unsafe: (value) => (text(value) ?? "CONFIG_MAP") === "CONFIG_MAP",
    cause: "Without access entries, whoever creates the cluster is in system:masters and cannot be removed.",
    fix: "Set it to API or API_AND_CONFIG_MAP.",
  }),
];

const AUTHORIZATION = [
  ...named(
    [
      [AKS, "enableRBAC"],
      [AKS_CLASSIC, "roleBasedAccessControlEnabled"],
    ],
    {
      unsafe: isFalse,
      cause: "AKS runs without RBAC, so every node and every pod may do anything.",
      fix: "Set it to true. That replaces the cluster.",
    },
  ),
  ...named(onGke("enableLegacyAbac", "legacyAbac.enabled"), {
    unsafe: isTrue,
    cause: "GKE runs with legacy ABAC, which gives nodes and ServiceAccounts rights that RBAC cannot take away.",
    fix: "Set it to false.",
  }),
];

function* unsafeSettings({ type, props }: Resource, settings: Setting[]): Iterable<Finding> {
  for (const { at, cause, fix, unsafe } of settings.filter((setting) => setting.type.test(type))) {
    const value = dig(props, ...at.split("."));
    if (value !== UNKNOWN && unsafe(value)) yield { at, cause, fix };
  }
}

export const managedNodeIdentity = defineRule({
  name: "managed-node-identity",
  description: "On EKS and GKE, each node has an identity of its own and is no administrator.",
  fix: "Give the nodes' role an access entry of type EC2_LINUX, and no other rights in the cluster.",
  severity: "critical",
  level: "advisory",
  guarantee: 1,
  *check(resource) {
    yield* unsafeSettings(resource, IDENTITY);
    yield* eksNodeIdentities(resource);
  },
  checkStack: nodeRolesAsAdmins,
});

export const managedNoStandingAdmin = defineRule({
  name: "managed-no-standing-admin",
  description: "AKS, EKS and GKE keep no administrator's credential that RBAC cannot revoke.",
  fix: "Use a group of your own and bind it to a role, so that RBAC can revoke it.",
  severity: "high",
  level: "advisory",
  cis: ["5.1.7"],
  guarantee: 5,
  *check(resource) {
    yield* unsafeSettings(resource, ADMINS);
    yield* eksAdmins(resource);
  },
});

export const managedRbacOnly = defineRule({
  name: "managed-rbac-only",
  description: "AKS and GKE authorize with RBAC, and without legacy ABAC.",
  fix: "Turn RBAC on and ABAC off.",
  severity: "critical",
  level: "advisory",
  guarantee: 5,
  check: (resource) => unsafeSettings(resource, AUTHORIZATION),
});
