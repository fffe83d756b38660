// The parts of `ClusterArgs`.
import type * as pulumi from "@pulumi/pulumi";

/** true or false, or that as text, as `pulumi.Config` gives it. */
export type Flag = boolean | string;
/** A whole number, or that as text. */
export type Integer = number | string;

export interface PodNetworkArgs {
  /** `routed` by default. `none` leaves the CNI to you. Fixed for life. */
  type?: "routed" | "none";
  /** Route pods on the hosts, as by default. Turn off where the network has a route table. */
  hostRoutes?: Flag;
  /** What pods may not reach: `range` or `ip:port`. */
  blockedAddresses?: string[];
  /** Drop pod traffic with a forged sender. On in a new cluster, and with `networkPolicy.enforce: true`. */
  antiSpoofing?: Flag;
  /** `wireguard` encrypts pod traffic between nodes. `none` by default. */
  encryption?: "none" | "wireguard";
  /** false leaves out kube-proxy, for a CNI that replaces it. Needs `type: none`. */
  kubeProxy?: Flag;
  /** Addresses of former nodes that may reach the cluster again. */
  neverCutOff?: string[];
}

export interface NetworkPolicyArgs {
  /** Run the NetworkPolicy engine. On in a new cluster with `routed`. */
  enforce?: Flag;
  /** Overrides the image of kube-network-policies. */
  image?: string;
}

export interface DnsArgs {
  /** Overrides kubeadm's choice of CoreDNS. */
  imageTag?: string;
  /** Replaces kubeadm's Corefile. */
  corefile?: string;
  /** Trims CoreDNS's rights, and with several control planes keeps it on them. On by default in a new cluster. */
  onControlPlanes?: Flag;
}

export interface ContainerdArgs {
  /** For hosts without CAP_SYS_RESOURCE. */
  restrictOomScoreAdj?: Flag;
  /** What to do with a config.toml that has settings of yours. Unset, such a host is refused. */
  config?: "keep" | "replace";
}

export interface PackagesArgs {
  /** A mirror of Kubernetes' apt repositories; `/v1.NN/deb/` is added. */
  repository?: string;
  /** The key that signs it, if not Kubernetes' own. */
  keyFingerprint?: string;
  /** A mirror to use in place of the host's own apt sources. */
  osMirror?: string;
}

export interface HttpProxyArgs {
  /** Used by apt and containerd. */
  url: string;
  /** Reached directly, besides the cluster's own ranges. */
  noProxy?: string[];
}

export interface ControlPlaneControllerArgs {
  /** The controller's, capi-kubeadm-control-plane-system by default. */
  namespace?: string;
  /** The controller's, capi-kubeadm-control-plane-manager by default. */
  serviceAccount?: string;
  /** Where it may manage Secrets, `["default"]` by default. */
  secretNamespaces?: string[] | "all";
  /** Create those namespaces, as by default. */
  createNamespaces?: boolean;
}

export interface HardeningArgs {
  /** Encrypt Secrets in etcd. */
  encryptSecrets?: Flag;
  /** Write an audit log that holds no Secret's contents. */
  auditLog?: Flag;
  /** Let anonymous callers reach the health endpoints and nothing else. */
  restrictAnonymous?: Flag;
  /** Enforce Pod Security `baseline` outside kube-system, and warn at `restricted`. */
  podSecurity?: Flag;
  /** Run pods under the runtime's seccomp profile. */
  seccompDefault?: Flag;
  /** Limit a pod to 4,096 processes. */
  pidLimit?: Flag;
  /** Accept only TLS 1.2 or later with forward-secret AEAD ciphers. */
  modernTls?: Flag;
  /** Refuse Services with `externalIPs`, which can capture others' traffic. */
  denyExternalIPs?: Flag;
  /** Turn off the control plane's profiling endpoints. */
  disableProfiling?: Flag;
  /** Do not extend the life of ServiceAccount tokens to a year. */
  shortLivedTokens?: Flag;
}

export interface TrustArgs {
  /** Add one to replace every CA, the ServiceAccount key and all that they signed. It starts at 1. */
  generation?: Integer;
  /** Destroys the keys for Secrets before this one, and with them the backups that they encrypt. It starts at 1. */
  oldestEncryptionKey?: Integer;
}

export interface PersonArgs {
  /** A ClusterRole: `view`, `edit`, `admin`, `cluster-admin` or one of yours. */
  role: string;
  /** Where the role holds. Without it, everywhere. */
  namespaces?: string[];
  /** The longest that a credential lasts, 8 by default. */
  hours?: Integer;
  /** Add one to end the credentials so far, or to reuse a retired name. It starts at 1. */
  incarnation?: Integer;
}

export interface AdminKubeconfigArgs {
  /** On by default. Off, the `kubeconfig` output holds no credential and its copies stop working. */
  enabled?: Flag;
  /** Add one to revoke every copy and issue a new one. It starts at 1. */
  generation?: Integer;
}

export interface OidcArgs {
  /** As in tokens' `iss`. */
  issuerUrl: pulumi.Input<string>;
  /** The audience of tokens. */
  clientId: pulumi.Input<string>;
  /** The issuer's CA, if it is private. */
  caCertPem?: pulumi.Input<string>;
  /** The claim that names the user, `sub` by default. */
  usernameClaim?: string;
  /** The claim that lists groups, `groups` by default. */
  groupsClaim?: string;
  /** Put before every user and group name, `oidc:` by default. */
  prefix?: string;
}

export interface CertificatesArgs {
  /** How long a leaf certificate lasts, a year by default. */
  validityHours?: Integer;
  /** An `up` this close to expiry renews it, 90 days by default. */
  renewBeforeHours?: Integer;
}
