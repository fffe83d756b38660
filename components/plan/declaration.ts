import { accessState, personBindings } from "./access";
import { addonFiles } from "./addons";
import { writingKey } from "./api-server-files";
import { backupFiles } from "./backup";
import type { Commitment } from "./commitment";
import { containmentFiles, guardsOf } from "./containment";
import { digest } from "./digest";
import { extraFiles } from "./extra-files";
import { fixedSettings } from "./fixed";
import { clusterConfiguration, kubeletConfiguration, kubeProxyConfiguration } from "./kubeadm";
import type { Declaration } from "./ledger";
import type { NodeSettings } from "./nodes";
import { poolDigests } from "./pools";
import type { ClusterSettings } from "./settings";
import { kubeletRevision, prepareSettings, settleSettings } from "./steps";
import { topologyShape, topologyState } from "./topology";
import { etcdVersion } from "./versions";

/** Stands for the settings that control planes apply. */
export function configurationDigest(settings: ClusterSettings): string {
  const components = [clusterConfiguration, kubeletConfiguration, kubeProxyConfiguration].map((of) => of(settings));
  const { generation, oldestEncryptionKey } = settings.trust;
  // Left out where it is as it always was, so that updating Bulkhead is no new configuration.
  const trust = generation > 1 || oldestEncryptionKey > 1 ? [settings.trust] : [];
  return digest(components, settings.oidc, settings.hardening, settings.encryptionKey, ...trust);
}

/** What the ledger keeps of a request, apart from the nodes, the digests and the PKI. */
export function declaredSettings(settings: ClusterSettings): Omit<Declaration, "nodes"> {
  const { kubernetesVersion, reboot, restoredFrom = "", encryptionKey } = settings;
  const configuration = configurationDigest(settings);
  const access = accessState(settings.access, settings.adminKubeconfig);
  const fixed = fixedSettings(settings);
  const topology = topologyState(settings);
  return { kubernetesVersion, reboot, restoredFrom, encryptionKey, configuration, fixed, topology, access };
}

export const keysDigestName = (node: string): string => `keys ${node}`;
export const keysDigest = (node: string, accounts: Record<string, string[]> = {}): Record<string, string> => ({
  [keysDigestName(node)]: digest(Object.entries(accounts).sort()),
});

/**
 * What each kind of step applies, for the ledger to count its changes. Adding a worker changes none that another
 * worker's steps go by. `scripts` stands for Bulkhead's own, and `salt` keeps a password from being guessed.
 */
export function stepDigests(
  settings: ClusterSettings,
  nodes: NodeSettings[],
  { scripts, salt }: { scripts: string; salt: string },
): Record<string, string> {
  const { kubernetesVersion, reboot, httpProxy, imageRepository, containerd, certificates, podNetwork } = settings;
  const sorted = nodes.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const members = sorted.map(({ name, role, incarnation, lost }) => ({ name, role, incarnation, lost }));
  const balanced = settings.controlPlaneEndpoint ? [] : members.filter((node) => node.role !== "worker" && !node.lost);
  const marks = sorted.map(({ pool, labels, taints }) => ({ pool, labels, taints }));

  // The ledger has yet to say which edition this is, so both count.
  const spoofing = [1, 2].map((edition) => guardsOf(settings, edition).antiSpoofing);
  const network = { ...podNetwork, neverCutOff: undefined, spoofing };
  const topology = Object.entries(settings).filter(([key]) => key in topologyShape);
  const prepare = digest(salt, scripts, prepareSettings(settings), network, topology, balanced);
  // containerd takes a new NO_PROXY only when it restarts.
  const runtime = { direct: httpProxy && settings.extraNodeSubnets, httpProxy, imageRepository, containerd };
  const restart = digest(salt, scripts, kubernetesVersion, reboot, kubeletRevision(settings), runtime, certificates);
  const keys = [settings.encryptionKey, writingKey(settings), settings.trust.oldestEncryptionKey];
  const rights = [personBindings(settings.access), settings.adminKubeconfig];
  const admit = digest(members, keys, rights, settings.repair, settings.restoredFrom);
  // It ends by trying the pod network, so it follows whatever was done to a host.
  const files = [containmentFiles(settings, 2), addonFiles(settings, sorted), backupFiles(settings)];
  const settle = digest(salt, prepare, restart, admit, marks, settleSettings(settings), files);
  const controlPlaneFiles = digest(salt, extraFiles(settings), settings.audit.policy);
  return { prepare, restart, admit, settle, controlPlaneFiles, ...poolDigests(settings, sorted, salt) };
}

export function commitment(settings: ClusterSettings, nodes: NodeSettings[]): Commitment {
  return {
    kubernetesVersion: settings.kubernetesVersion,
    etcdVersion: etcdVersion(settings),
    hadLearners: nodes.filter((node) => node.role === "control-plane" && !node.lost).length > 1,
    fixed: fixedSettings(settings),
  };
}
