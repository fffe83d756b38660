import execa from "execa";
import fs from "node:fs";
import path from "node:path";
import pLimit from "p-limit";
import { quote } from "shell-quote";
import { readScript } from "../components/hosts/scripts";
import { packageRoot } from "../components/package-files";
import { podRangeOf } from "../components/plan/ranges";
import { defaultKubernetesVersion, execOnHost, labClusterSettings, loginKeyFile, type LabHost } from "../lab";
import { stateDir } from "../lab/paths";

const podSubnet = "10.244.0.0/16";
/** As many as Pulumi runs at once on two cores. */
const parallelJoins = 8;
const knownHosts = path.join(stateDir, "bench-known-hosts");

function kubeadmConfig(): string {
  const { imageRepository, etcd, dns, kubelet, kubeProxy } = labClusterSettings();
  const cluster = {
    kubernetesVersion: defaultKubernetesVersion,
    imageRepository,
    etcd: { local: etcd },
    dns: { imageTag: dns.imageTag },
    networking: { podSubnet },
  };
  const documents = [
    { apiVersion: "kubeadm.k8s.io/v1beta4", kind: "ClusterConfiguration", ...cluster },
    { apiVersion: "kubelet.config.k8s.io/v1beta1", kind: "KubeletConfiguration", ...kubelet },
    { apiVersion: "kubeproxy.config.k8s.io/v1alpha1", kind: "KubeProxyConfiguration", mode: "nftables", ...kubeProxy },
  ];
  return documents.map((document) => `---\n${JSON.stringify(document)}\n`).join("");
}

/** Puts the script's files on the hosts, outside the timing. */
export async function stageBareKubeadm(hosts: LabHost[]): Promise<void> {
  fs.writeFileSync(knownHosts, hosts.map(({ address, hostKey }) => `${address} ${hostKey}\n`).join(""));
  const files = {
    "bare-kubeadm.sh": fs.readFileSync(path.join(packageRoot, "bench/bare-kubeadm.sh"), "utf8"),
    "containerd.toml": readScript("host/containerd-1.toml"),
    "kubeadm.yaml": kubeadmConfig(),
  };
  for (const host of hosts) {
    for (const [name, input] of Object.entries(files)) await execOnHost(host.name, ["tee", `/root/${name}`], { input });
  }
}

async function kubeadmOn({ address }: LabHost, args: string[]): Promise<string> {
  const podRange = podRangeOf(address, { nodeSubnet: labClusterSettings().nodeSubnet, podSubnet });
  const options = ["-F", "none", "-i", loginKeyFile, "-o", `UserKnownHostsFile=${knownHosts}`];
  return (await execa("ssh", [...options, `root@${address}`, quote(["bash", "bare-kubeadm.sh", podRange, ...args])]))
    .stdout;
}

export async function runBareKubeadm([controlPlane, ...workers]: LabHost[]): Promise<void> {
  const printed = await kubeadmOn(controlPlane!, ["init", "--config", "/root/kubeadm.yaml"]);
  const join = printed
    .slice(printed.lastIndexOf("kubeadm join"))
    .split(/[\s\\]+/)
    .slice(1)
    .filter(Boolean);
  const limit = pLimit(parallelJoins);
  await Promise.all(workers.map((worker) => limit(() => kubeadmOn(worker, join))));
}
