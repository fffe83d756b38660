import { auditWebhookFile, extraFilesDirectory } from "./control-plane";
import { extraVolumes } from "./extra-files";
import type { ClusterSettings } from "./settings";
import { signingCaFile } from "./trust";

/** Each node's own haproxy, when the user has no load balancer. */
export const localEndpoint = "127.0.0.1:7445";
export const nodeEndpoint = (settings: ClusterSettings): string => settings.controlPlaneEndpoint ?? localEndpoint;

const apiVersion = "kubeadm.k8s.io/v1beta4";
const apiServerDirectory = "/etc/kubernetes/api-server";
const auditDirectory = "/var/log/kubernetes";
const cipherSuites = ["ECDSA", "RSA"].flatMap((key) =>
  ["AES_128_GCM_SHA256", "AES_256_GCM_SHA384", "CHACHA20_POLY1305"].map((cipher) => `TLS_ECDHE_${key}_WITH_${cipher}`),
);

const asList = (args: Record<string, string>): { name: string; value: string }[] =>
  Object.entries(args).map(([name, value]) => ({ name, value }));

/** An empty list would differ from what an earlier release sent. */
const unlessEmpty = <Item>(list: Item[]): Item[] | undefined => (list.length > 0 ? list : undefined);

function sharedArgs({ hardening }: ClusterSettings): Record<string, string> {
  return {
    ...(hardening.disableProfiling && { profiling: "false" }),
    ...(hardening.modernTls && { "tls-min-version": "VersionTLS12", "tls-cipher-suites": cipherSuites.join(",") }),
  };
}

function apiServerArgs(settings: ClusterSettings): Record<string, string> {
  const { hardening, apiServer, audit } = settings;
  const plugins = [
    "NodeRestriction",
    "OwnerReferencesPermissionEnforcement",
    hardening.denyExternalIPs && "DenyServiceExternalIPs",
    apiServer.extraArgs["enable-admission-plugins"],
  ];
  return {
    ...sharedArgs(settings),
    "enable-bootstrap-token-auth": "false",
    "kubelet-certificate-authority": "/etc/kubernetes/pki/ca.crt",
    "authentication-config": `${apiServerDirectory}/authentication.yaml`,
    "admission-control-config-file": `${apiServerDirectory}/admission.yaml`,
    "encryption-provider-config": `${apiServerDirectory}/encryption.yaml`,
    // Without a grace period, open watches hold a restarting API server for a minute.
    "shutdown-watch-termination-grace-period": "2s",
    ...(hardening.shortLivedTokens && { "service-account-extend-token-expiration": "false" }),
    ...(audit.webhook && { "audit-webhook-config-file": `${extraFilesDirectory}/${auditWebhookFile}` }),
    ...((hardening.auditLog || audit.webhook) && { "audit-policy-file": `${apiServerDirectory}/audit.yaml` }),
    ...(hardening.auditLog && {
      "audit-log-path": `${auditDirectory}/audit.log`,
      "audit-log-maxage": "30",
      "audit-log-maxbackup": "10",
      "audit-log-maxsize": "100",
    }),
    ...apiServer.extraArgs,
    "enable-admission-plugins": plugins.filter(Boolean).join(","),
  };
}

export function clusterConfiguration(settings: ClusterSettings): object {
  const external = settings.externalEndpoint?.split(":", 1) ?? [];
  const volume = (name: string, path: string, readOnly: boolean): object => ({
    name,
    hostPath: path,
    mountPath: path,
    readOnly,
    pathType: "DirectoryOrCreate",
  });
  return {
    apiVersion,
    kind: "ClusterConfiguration",
    kubernetesVersion: `v${settings.kubernetesVersion}`,
    controlPlaneEndpoint: nodeEndpoint(settings),
    imageRepository: settings.imageRepository,
    encryptionAlgorithm: "ECDSA-P256",
    certificateValidityPeriod: `${settings.certificates.validityHours}h`,
    networking: { podSubnet: settings.podSubnet, serviceSubnet: settings.serviceSubnet, dnsDomain: settings.dnsDomain },
    etcd: { local: { imageTag: settings.etcd.imageTag, extraArgs: unlessEmpty(asList(settings.etcd.extraArgs)) } },
    dns: { imageTag: settings.dns.imageTag },
    ...(settings.podNetwork.kubeProxy === false && { proxy: { disabled: true } }),
    apiServer: {
      certSANs: [...new Set(["127.0.0.1", ...external, ...settings.apiServer.certSANs])],
      extraArgs: asList(apiServerArgs(settings)),
      extraVolumes: [
        volume("bulkhead", apiServerDirectory, true),
        volume("audit", auditDirectory, false),
        ...extraVolumes(settings, "apiServer"),
      ],
    },
    controllerManager: {
      extraArgs: asList({
        ...sharedArgs(settings),
        "terminated-pod-gc-threshold": "1000",
        "allocate-node-cidrs": String(settings.podNetwork.type !== "routed"),
        "node-cidr-mask-size": String(settings.nodeCidrMaskSize),
        ...(settings.trust.generation > 1 && { "cluster-signing-cert-file": signingCaFile }),
        ...settings.controllerManager.extraArgs,
      }),
      extraVolumes: unlessEmpty(extraVolumes(settings, "controllerManager")),
    },
    scheduler: {
      extraArgs: asList({ ...sharedArgs(settings), ...settings.scheduler.extraArgs }),
      extraVolumes: unlessEmpty(extraVolumes(settings, "scheduler")),
    },
  };
}

export function initConfiguration(settings: ClusterSettings, node: { name: string; address: string }): object {
  return {
    apiVersion,
    kind: "InitConfiguration",
    localAPIEndpoint: { advertiseAddress: node.address },
    nodeRegistration: {
      name: node.name,
      criSocket: "unix:///run/containerd/containerd.sock",
      ignorePreflightErrors: settings.ignorePreflightErrors,
    },
  };
}

export function kubeletConfiguration({ hardening, kubelet }: ClusterSettings): object {
  return {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    cgroupDriver: "systemd",
    authentication: { anonymous: { enabled: false }, webhook: { enabled: true } },
    authorization: { mode: "Webhook" },
    tlsCertFile: "/var/lib/kubelet/pki/serving.crt",
    tlsPrivateKeyFile: "/var/lib/kubelet/pki/serving.key",
    seccompDefault: hardening.seccompDefault,
    ...(hardening.pidLimit && { podPidsLimit: 4096 }),
    ...(hardening.modernTls && { tlsMinVersion: "VersionTLS12", tlsCipherSuites: cipherSuites }),
    ...kubelet,
  };
}

export function kubeProxyConfiguration({ kubeProxy }: ClusterSettings): object {
  return {
    apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
    kind: "KubeProxyConfiguration",
    mode: "nftables",
    ...kubeProxy,
  };
}
