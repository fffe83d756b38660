import { adminGroup, personBindings, revokedSubjects } from "./access";
import { writingKey } from "./api-server-files";
import { planAccount } from "./authorized-keys";
import { guardsOf } from "./containment";
import { sharedAdminBinding } from "./core-bindings";
import { digest } from "./digest";
import { firewallRules, haproxyConfig, networkFacts } from "./host-files";
import type { SshLogin } from "./inventory";
import {
  clusterConfiguration,
  initConfiguration,
  kubeletConfiguration,
  kubeProxyConfiguration,
  nodeEndpoint,
} from "./kubeadm";
import type { DeclaredNode } from "./ledger";
import { labelsOf, taintsOf, type NodeSettings, type PlannedNode } from "./nodes";
import type { ClusterSettings } from "./settings";
import { nodeSubnetsOf } from "./subnets";
import { surveySettings } from "./survey";
import { topologyFiles } from "./topology";
import { etcdVersion } from "./versions";

type Values = Record<string, string>;

const kubernetesPackages = {
  repository: "https://pkgs.k8s.io/core:/stable:",
  keyFingerprint: "DE15B14486CD377B9E876E1A234654DA9A296436",
};

export function identitySettings(clusterId: string, node: PlannedNode): Values {
  return {
    CLUSTER_ID: clusterId,
    NODE_NAME: node.name,
    NODE_ADDRESS: node.address,
    INCARNATION: String(node.incarnation),
    ROLE: node.role,
  };
}

export function prepareSettings(settings: ClusterSettings): Values {
  const { packages, httpProxy, podSubnet, serviceSubnet } = settings;
  const direct = [
    "localhost",
    "127.0.0.1",
    nodeSubnetsOf(settings),
    podSubnet,
    serviceSubnet,
    httpProxy?.noProxy ?? [],
  ];
  return {
    ...surveySettings(settings),
    KUBERNETES_VERSION: settings.kubernetesVersion,
    PACKAGE_REPOSITORY: packages.repository ?? kubernetesPackages.repository,
    KEY_FINGERPRINT: packages.keyFingerprint ?? kubernetesPackages.keyFingerprint,
    OS_MIRROR: packages.osMirror ?? "",
    PROXY_URL: httpProxy?.url ?? "",
    NO_PROXY_LIST: httpProxy ? direct.flat().join(",") : "",
    IMAGE_REPOSITORY: settings.imageRepository ?? "",
    REGISTRY_MIRRORS: Object.entries(settings.registryMirrors)
      .map((pair) => pair.join(" "))
      .join("\n"),
    RESTRICT_OOM: String(settings.containerd.restrictOomScoreAdj),
    CONTAINERD_CONFIG: settings.containerd.config ?? "",
    SWAP: settings.kubelet.failSwapOn === false ? "keep" : "off",
    REPAIR: settings.repair,
  };
}

export const roleSettings = (settings: ClusterSettings, { role }: NodeSettings): Values => ({
  ETCD_VERSION: role === "control-plane" ? etcdVersion(settings) : "",
});

export function prepareFiles(
  settings: ClusterSettings,
  address: string,
  controlPlanes: string[],
  edition?: number,
): Values {
  const guards = guardsOf(settings, edition);
  return {
    "network.json": networkFacts(settings, address, guards),
    "firewall.nft": firewallRules(settings, address, guards),
    ...(!settings.controlPlaneEndpoint && { "haproxy.cfg": haproxyConfig(controlPlanes) }),
    ...topologyFiles(settings, address, controlPlanes),
  };
}

/** Enough of kubeadm's config to name the images, so that other edits do not prepare a control plane again. */
export function imagesFile(settings: ClusterSettings): string {
  const named = ["apiVersion", "kind", "kubernetesVersion", "imageRepository", "etcd", "dns"];
  const etcd = { ...settings.etcd, extraArgs: {} };
  const fields = Object.entries(clusterConfiguration({ ...settings, etcd })).filter(([field]) => named.includes(field));
  return JSON.stringify(Object.fromEntries(fields));
}

// After a restore, a restart makes a node register again if the backup is older than it is.
export const kubeletRevision = (settings: ClusterSettings): string =>
  digest(kubeletConfiguration(settings), settings.repair, settings.restoredFrom);

export const taintsFlag = (node: NodeSettings): string =>
  taintsOf(node)
    .map(({ key, value, effect }) => `${key}${value ? `=${value}` : ""}:${effect}`)
    .join(",");

export function nodeSettings(settings: ClusterSettings): Values {
  return {
    KUBERNETES_VERSION: settings.kubernetesVersion,
    ENDPOINT: nodeEndpoint(settings),
    IGNORE_PREFLIGHT: settings.ignorePreflightErrors.join(","),
    KUBELET_REVISION: kubeletRevision(settings),
    DRAIN_TIMEOUT: String(settings.drainTimeoutSeconds),
    REBOOT: settings.reboot && digest(settings.reboot),
    TRUST_GENERATION: String(settings.trust.generation),
  };
}

export function kubeadmFiles(settings: ClusterSettings, node: PlannedNode): Values {
  return {
    "init.json": JSON.stringify(initConfiguration(settings, node)),
    "cluster.json": JSON.stringify(clusterConfiguration(settings)),
    "kubelet.json": JSON.stringify(kubeletConfiguration(settings)),
    "kube-proxy.json": JSON.stringify(kubeProxyConfiguration(settings)),
  };
}

export function settleSettings(settings: ClusterSettings): Values {
  const { kubernetesVersion, imageRepository, dns, repair } = settings;
  return {
    ADDONS_REVISION: digest(kubernetesVersion, imageRepository, dns, kubeProxyConfiguration(settings), repair),
    KUBE_PROXY: String(settings.podNetwork.kubeProxy ?? true),
    DRAIN_TIMEOUT: String(settings.drainTimeoutSeconds),
    WRITING_KEY: String(writingKey(settings)),
    REPAIR: repair,
  };
}

/** access.json. `retired` is the ledger's record of the people who have gone. */
export function accessFile({ access, adminKubeconfig }: ClusterSettings, retired: Record<string, number> = {}): string {
  return JSON.stringify({
    admin: adminKubeconfig.enabled ? sharedAdminBinding(adminGroup(adminKubeconfig.generation)) : null,
    people: personBindings(access),
    revoked: revokedSubjects(adminKubeconfig, retired),
  });
}

export function keyFiles(
  node: string,
  accounts: Record<string, string[]>,
  logins: SshLogin[],
  allowLockout: boolean,
): Values {
  const files = Object.keys(accounts)
    .sort()
    .flatMap((account) => {
      const lockout = { key: `authorizedKeys.${account} on ${node}`, optIn: "allowSshLockout", allowLockout };
      const { keys, revocable } = planAccount(account, accounts[account]!, logins, lockout);
      return [
        [`keys.${account}`, keys],
        [`revocable.${account}`, revocable],
      ];
    });
  return Object.fromEntries(files);
}

/**
 * declared.json. `admit` gets it without the marks, so that a new label does not run it. `formerlyLost` stay lost though
 * their entries are gone.
 */
export function declaredNodes(
  nodes: PlannedNode[],
  { marks }: { marks: boolean },
  formerlyLost: DeclaredNode[] = [],
): string {
  const entry = (node: PlannedNode): object => {
    const { role, address, incarnation, lost } = node;
    return { role, address, incarnation, lost, ...(marks && { labels: labelsOf(node), taints: taintsOf(node) }) };
  };
  const sorted = nodes.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  return JSON.stringify({
    ...Object.fromEntries(formerlyLost.map(({ name, ...node }) => [name, node])),
    ...Object.fromEntries(sorted.map((node) => [node.name, entry(node)])),
  });
}
