import fs from "node:fs/promises";
import path from "node:path";
import semver from "semver";
import { cached } from "./setup/cache";
import { condaInstall, downloadChecked } from "./setup/download";
import { architecture, isInstalled } from "./setup/machine";
import { run } from "./setup/run";
import { corednsVersion, defaultKubernetesVersion } from "./versions";

export const controlPlanePrograms: string[] = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];
const kubernetesPrograms = [...controlPlanePrograms, "kube-proxy", "kubeadm", "kubelet", "kubectl"];

async function downloadKubernetes(version: string, bin: string): Promise<void> {
  await fs.mkdir(bin);
  await Promise.all(
    kubernetesPrograms.map(async (program) => {
      const file = path.join(bin, program);
      await downloadChecked(`https://dl.k8s.io/release/v${version}/bin/linux/${architecture}/${program}`, file);
      await fs.chmod(file, 0o755);
    }),
  );
}

async function downloadCoredns(bin: string): Promise<void> {
  const release = `https://github.com/coredns/coredns/releases/download/v${corednsVersion}`;
  const archive = path.join(bin, "coredns.tgz");
  await fs.mkdir(bin);
  await downloadChecked(`${release}/coredns_${corednsVersion}_linux_${architecture}.tgz`, archive);
  await run(["tar", "--extract", "--file", archive, "--directory", bin]);
  await fs.rm(archive);
}

/** The folder that holds kubeadm, kubelet, kubectl, kube-proxy and the control plane of one release. */
export async function kubernetesBinaries(version: string): Promise<string> {
  if (semver.valid(version) !== version) throw new Error(`"${version}" is not a Kubernetes version such as 1.34.3.`);
  const packages = ["server", "node", "client"].map((part) => `kubernetes-${part}==${version}`);
  const prefix = await cached({
    name: `kubernetes-${version}`,
    activity: `downloading Kubernetes ${version}`,
    build: (directory) =>
      isInstalled("micromamba")
        ? condaInstall(directory, packages)
        : downloadKubernetes(version, path.join(directory, "bin")),
  });
  return path.join(prefix, "bin");
}

export async function corednsPath(): Promise<string> {
  const prefix = await cached({
    name: `coredns-${corednsVersion}`,
    activity: `downloading CoreDNS ${corednsVersion}`,
    build: (directory) =>
      isInstalled("micromamba")
        ? condaInstall(directory, [`coredns==${corednsVersion}`])
        : downloadCoredns(path.join(directory, "bin")),
  });
  return path.join(prefix, "bin", "coredns");
}

export async function kubectlPath(version: string = defaultKubernetesVersion): Promise<string> {
  return path.join(await kubernetesBinaries(version), "kubectl");
}
