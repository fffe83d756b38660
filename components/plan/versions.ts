// What depends on the release, as read in each one's kubeadm and changelog.
import semver from "semver";
import type { Problem } from "./problems";
import type { ClusterSettings } from "./settings";

const newestChecked = "1.37";

type ByRelease<T> = [range: string, value: T][];

const pick = <T>(table: ByRelease<T>, version: string): T | undefined =>
  table.find(([range]) => semver.satisfies(version, range))?.[1];

const kubeadmEtcd: ByRelease<string> = [
  ["<1.32.10", "3.5.16"],
  [">=1.33.0 <1.33.6", "3.5.21"],
  ["<1.34.0", "3.5.24"],
  ["<1.34.2", "3.6.4"],
  ["1.34", "3.6.5"],
  ["1.35", "3.6.6"],
  ["1.36", "3.6.8"],
  ["1.37", "3.7.0"],
];

/** Empty where it is not known: for a tag that is no version, or a release newer than the table. */
export function etcdVersion({ kubernetesVersion, etcd }: Pick<ClusterSettings, "kubernetesVersion" | "etcd">): string {
  if (etcd.imageTag) return /^v?(\d+\.\d+\.\d+)/.exec(etcd.imageTag)?.[1] ?? "";
  return pick(kubeadmEtcd, kubernetesVersion) ?? "";
}

export const containerdVersions = (version: string): { needed: string; supported: string } => ({
  needed: semver.gte(version, "1.38.0") ? "2.0" : "1.6",
  supported: semver.gte(version, "1.36.0") ? "2.2" : "1.7",
});

export const needsCgroupV2 = (version: string): boolean => semver.gte(version, "1.35.0");

/** A first fix let kube-proxy start beside sets that nft 1.1.3 wrote; only a newer nft in its image ended the crashes. */
export const kubeProxyBesideSets = (version: string): "crash" | "resync" | undefined =>
  pick<"crash" | "resync">(
    [
      ["<1.33.11 || >=1.34.0 <1.34.7 || >=1.35.0 <1.35.4", "crash"],
      ["<1.34.10 || >=1.35.0 <1.35.7 || >=1.36.0 <1.36.3", "resync"],
    ],
    version,
  );

export function versionWarning(version: string): string | undefined {
  if (semver.satisfies(version, `<=${newestChecked}`)) return undefined;
  return `Kubernetes ${version} is newer than ${newestChecked}, the newest that Bulkhead was checked against. Try it on a spare cluster first.`;
}

export function versionProblems({ kubernetesVersion, etcd }: Partial<ClusterSettings>): Problem[] {
  if (!kubernetesVersion || !etcd || semver.lt(kubernetesVersion, "1.36.0")) return [];
  if (!semver.satisfies(etcdVersion({ kubernetesVersion, etcd }), "<3.6.0")) return [];
  const message = `kubeadm ${kubernetesVersion} starts etcd with flags that need 3.6. Remove this key, or name a 3.6 image.`;
  return [{ key: "etcd.imageTag", message }];
}
