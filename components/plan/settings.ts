import ipaddr from "ipaddr.js";
import semver from "semver";
import { z } from "zod";
import { accessSchema, adminKubeconfigSchema } from "./access";
import { addonsSchema } from "./addons";
import { auditSchema } from "./audit";
import { authorizedKeysSchema } from "./authorized-keys";
import { backupSchema } from "./backup";
import { kubeletSchema, kubeProxySchema } from "./component-config";
import { apiServerSchema, controllerManagerSchema, etcdArgsSchema, schedulerSchema } from "./control-plane";
import { controllerSettingsSchema } from "./controller-rbac";
import {
  address,
  cidr,
  dnsName,
  endpoint,
  flag,
  image,
  integer,
  maxNodes,
  multiline,
  oneOf,
  pem,
  text,
  url,
} from "./fields";
import { poolsSchema } from "./pools";
import { protectionShape } from "./protection";
import { registriesSchema } from "./registries";
import { sysctlsSchema } from "./sysctls";
import { topologyShape } from "./topology";
import { trustSchema } from "./trust";

const webUrl = url(/^https?$/);

const kubernetesVersion = text
  .transform((version) => version.replace(/^v/i, ""))
  .superRefine((version, context) => {
    if (/^[\d.]+$/.test(version) && version.split(".").length < 3) {
      context.addIssue(`${version} has no patch release. Give all three numbers, such as "1.34.3".`);
    } else if (!/^1\.\d+\.\d+$/.test(version) || !semver.valid(version)) {
      context.addIssue('Give a full version, such as "1.34.3".');
    } else if (semver.lt(version, "1.32.0")) {
      context.addIssue("Bulkhead needs 1.32 or later.");
    }
  });

const imageTag = text.pipe(z.string().regex(/^\w[\w.-]*$/, "Give an image tag, such as 3.5.16-0."));
const imagePath = text
  .transform((value) => value.replace(/\/+$/, "").toLowerCase())
  .pipe(z.string().regex(/^[a-z0-9][\w.:/-]*(?<!:\/\/.*)$/, "Give a registry and path, with no https://."));

const blockedAddress = text.refine((value) => {
  const [, target = "", port] = /^(.*?)(?::([1-9]\d*))?$/.exec(value) ?? [];
  const valid = ipaddr.IPv4.isValidFourPartDecimal(target) || ipaddr.IPv4.isValidCIDRFourPartDecimal(target);
  return valid && Number(port ?? 1) <= 65535;
}, "Give an IPv4 address or range, with :port to block one TCP port.");

const oidcPrefix = text
  .refine(
    (prefix) => !["system:", "kubeadm:", "bulkhead:"].some((own) => own.startsWith(prefix) || prefix.startsWith(own)),
    "This would let the issuer name the cluster's own users and groups. Use a prefix such as oidc:.",
  )
  .default("oidc:");

const on = (description: string): z.ZodDefault<typeof flag> => flag.default(true).describe(description);

const hardening = z.strictObject({
  encryptSecrets: on("Encrypt Secrets in etcd."),
  auditLog: on("Write an audit log that holds no Secret's contents."),
  restrictAnonymous: on("Let anonymous callers reach the health endpoints and nothing else."),
  podSecurity: on("Enforce Pod Security `baseline` outside kube-system, and warn at `restricted`."),
  seccompDefault: on("Run pods under the runtime's seccomp profile."),
  pidLimit: on("Limit a pod to 4,096 processes."),
  modernTls: on("Accept only TLS 1.2 or later with forward-secret AEAD ciphers."),
  denyExternalIPs: on("Refuse Services with `externalIPs`, which can capture others' traffic."),
  disableProfiling: on("Turn off the control plane's profiling endpoints."),
  shortLivedTokens: on("Do not extend the life of ServiceAccount tokens to a year."),
});

export const certificatesSchema = z
  .strictObject({
    validityHours: integer(1, 87_600).default(8760).describe("How long a leaf certificate lasts."),
    renewBeforeHours: integer(0, 87_600).default(2160).describe("An `up` this close to expiry renews it."),
  })
  .refine((value) => value.renewBeforeHours < value.validityHours, {
    path: ["renewBeforeHours"],
    message: "Every `up` would renew. Make it less than validityHours.",
  });

export const clusterSettingsSchema = z.strictObject({
  kubernetesVersion: kubernetesVersion.describe("The exact release, 1.32 or later."),
  nodeSubnet: cidr.optional().describe("Holds every node's address, for life. `routed` needs it."),
  podSubnet: cidr.default("10.244.0.0/16").describe("Pod addresses. Fixed for life."),
  serviceSubnet: cidr.default("10.96.0.0/12").describe("Service addresses. Fixed for life."),
  nodeCidrMaskSize: integer(22, 28).default(24).describe("The size of one node's pod range. Fixed for life."),
  dnsDomain: dnsName.default("cluster.local").describe("The domain of Services. Fixed for life."),
  podNetwork: z
    .strictObject({
      type: oneOf(["routed", "none"]).default("routed").describe("`none` leaves the CNI to you. Fixed for life."),
      hostRoutes: on("Route pods on the hosts. Turn off where the network has a route table."),
      blockedAddresses: z.array(blockedAddress).default([]).describe("What pods may not reach: `range` or `ip:port`."),
      antiSpoofing: flag
        .optional()
        .describe(
          "Drop pod traffic with a forged sender. On in a new cluster, and with `networkPolicy.enforce: true`.",
        ),
      encryption: oneOf(["none", "wireguard"]).default("none").describe("Encrypts pod traffic between nodes."),
      kubeProxy: flag.optional().describe("false leaves out kube-proxy, for a CNI that replaces it. Needs `none`."),
      neverCutOff: z.array(address).default([]).describe("Addresses of former nodes that may reach the cluster again."),
    })
    .prefault({}),
  networkPolicy: z
    .strictObject({
      enforce: flag.optional().describe("Run the NetworkPolicy engine. On in a new cluster with `routed`."),
      image: image.optional().describe("Overrides the image of kube-network-policies."),
    })
    .prefault({}),
  controlPlaneEndpoint: endpoint
    .optional()
    .describe("Your load balancer, for nodes and people. Without one each node balances by itself. Fixed for life."),
  ...topologyShape,
  externalEndpoint: endpoint.optional().describe("Where people reach the API, if not where nodes do."),
  proxyUrl: url(/^(https?|socks5)$/)
    .optional()
    .describe("A proxy through which the kubeconfig and the Kubernetes provider reach a private API."),
  apiServer: apiServerSchema.prefault({}),
  controllerManager: controllerManagerSchema.prefault({}),
  scheduler: schedulerSchema.prefault({}),
  etcd: z
    .strictObject({
      imageTag: imageTag.optional().describe("Overrides kubeadm's choice."),
      extraArgs: etcdArgsSchema.describe("Flags."),
    })
    .prefault({}),
  audit: auditSchema.prefault({}),
  dns: z
    .strictObject({
      imageTag: imageTag.optional().describe("Overrides kubeadm's choice of CoreDNS."),
      corefile: multiline.optional().describe("Replaces kubeadm's Corefile."),
      onControlPlanes: flag
        .optional()
        .describe(
          "Trims CoreDNS's rights, and with several control planes keeps it on them. On by default in a new cluster.",
        ),
    })
    .prefault({}),
  kubelet: kubeletSchema.describe("KubeletConfiguration fields. `failSwapOn: false` leaves swap on."),
  reserveForSystem: flag
    .optional()
    .describe("Keeps 200m of CPU, 512Mi and 2,000 processes from pods on each node. On in a new cluster."),
  sysctls: sysctlsSchema.describe("Kernel settings for every node."),
  pools: poolsSchema.describe("Settings by pool, for the nodes whose `pool` names it."),
  kubeProxy: kubeProxySchema.describe("KubeProxyConfiguration fields. The mode is `nftables`."),
  ignorePreflightErrors: z
    .array(text.pipe(z.string().regex(/^[\w.-]+$/, "Give the name of one kubeadm check.")))
    .default([])
    .describe("Checks of kubeadm's, or of the host survey, to pass over."),
  imageRepository: imagePath.optional().describe("Where the control plane's images are."),
  registryMirrors: z
    .record(z.string().regex(/^[a-z0-9][a-z0-9.:-]*$/, "Give a registry's name, in lower case."), webUrl)
    .default({})
    .describe("The URL of a mirror for each registry name."),
  registries: registriesSchema.describe("Logins and CAs of private registries, by name."),
  containerd: z
    .strictObject({
      restrictOomScoreAdj: flag.default(false).describe("For hosts without CAP_SYS_RESOURCE."),
      config: oneOf(["keep", "replace"])
        .optional()
        .describe("What to do with a config.toml that has settings of yours. Unset, such a host is refused."),
    })
    .prefault({}),
  packages: z
    .strictObject({
      repository: webUrl.optional().describe("A mirror of Kubernetes' apt repositories; `/v1.NN/deb/` is added."),
      keyFingerprint: text
        .transform((value) => value.replace(/\s/g, "").toUpperCase())
        .pipe(z.string().regex(/^[0-9A-F]{40}$/, "Give the key's 40 hexadecimal digits."))
        .optional()
        .describe("The key that signs it, if not Kubernetes' own."),
      osMirror: webUrl.optional().describe("A mirror to use in place of the host's own apt sources."),
    })
    .prefault({}),
  httpProxy: z
    .strictObject({
      url: webUrl.describe("Used by apt and containerd."),
      noProxy: z
        .array(text.pipe(z.string().regex(/^[\w.*:/-]+$/, "Give one name, address or range.")))
        .default([])
        .describe("Reached directly, besides the cluster's own ranges."),
    })
    .optional(),
  authorizedKeys: authorizedKeysSchema.default({}).describe("The exact key lines of each account, on every node."),
  allowSshLockout: flag.default(false).describe("Lets `authorizedKeys` take away the key that Pulumi logs in with."),
  controlPlaneController: z
    .preprocess(
      (value) => (String(value) === "false" ? undefined : String(value) === "true" ? {} : value),
      controllerSettingsSchema.optional(),
    )
    .describe("Creates the rights of Cluster API's control-plane controller. Pulumi must reach the API."),
  hardening: hardening.prefault({}),
  encryptionKey: integer(1, 100).default(1).describe("Add one to rotate the key that encrypts Secrets."),
  trust: trustSchema.prefault({}),
  access: accessSchema.default({}).describe("People and pipelines by name, each with a role."),
  adminKubeconfig: adminKubeconfigSchema.prefault({}),
  oidc: z
    .strictObject({
      issuerUrl: text
        .pipe(z.url({ protocol: /^https$/, error: "Give an https URL." }))
        .describe("As in tokens' `iss`."),
      clientId: text.pipe(z.string().min(1)).describe("The audience of tokens."),
      caCertPem: pem.optional().describe("The issuer's CA, if it is private."),
      usernameClaim: text.default("sub").describe("The claim that names the user."),
      groupsClaim: text.default("groups").describe("The claim that lists groups."),
      prefix: oidcPrefix.describe("Put before every user and group name."),
    })
    .optional(),
  certificates: certificatesSchema.prefault({}),
  addons: addonsSchema.prefault({}),
  backup: backupSchema.prefault({}),
  ...protectionShape,
  maxUnavailable: integer(1, maxNodes).default(1).describe("How many workers are drained or restarted at once."),
  drainTimeoutSeconds: integer(1, 3600).default(300).describe("When a blocked drain gives up."),
  reboot: text.default("").describe("A new value drains and reboots every node in turn."),
  repair: text.default("").describe("A new value runs every step again, which undoes drift."),
  restoredFrom: text
    .pipe(z.string().regex(/^[0-9a-f]{24}$/, "`bulkhead restore` sets this. Put back its value, or remove it."))
    .optional()
    .describe("Set by `bulkhead restore`."),
});

export type ClusterSettings = z.output<typeof clusterSettingsSchema>;
export type ClusterSettingsInput = z.input<typeof clusterSettingsSchema>;
