import { readFileSync } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { labFile } from "../paths";
import { cached } from "../setup/cache";
import { architecture } from "../setup/machine";
import { run } from "../setup/run";
import { type Tree, writeTree } from "../setup/tree";
import { debianParts } from "../systems/debian";
import { kubernetesBinaries } from "../tools";
import { cniPluginsVersion } from "../versions";

interface DebianPackage {
  name: string;
  version: string;
  description: string;
  depends?: string;
  files: Tree;
}

/** The names, paths and units of the Kubernetes project's own packages. */
function describePackages(version: string, bin: string, parts: string): DebianPackage[] {
  const program = (name: string): Tree => ({ [`/usr/bin/${name}`]: { copy: path.join(bin, name) } });
  const text = (file: string): string => readFileSync(labFile(`packages/${file}`), "utf8");
  return [
    { name: "kubectl", version, description: "Kubernetes command-line client", files: program("kubectl") },
    {
      name: "kubeadm",
      version,
      description: "Kubernetes cluster bootstrapper",
      files: {
        ...program("kubeadm"),
        "/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf": { text: text("kubeadm/10-kubeadm.conf") },
      },
    },
    {
      name: "kubelet",
      version,
      description: "Kubernetes node agent",
      depends: "iptables, kubernetes-cni, mount, util-linux, libc6",
      files: {
        ...program("kubelet"),
        "/usr/lib/systemd/system/kubelet.service": { text: text("kubelet/kubelet.service") },
        "/etc/default/kubelet": { text: text("kubelet/default") },
        "/etc/kubernetes/manifests/.kubelet-keep": { text: "" },
        "/var/lib/kubelet/.kubelet-keep": { text: "" },
        "/DEBIAN/conffiles": { text: "/etc/default/kubelet\n" },
        "/DEBIAN/postinst": { text: text("kubelet/postinst.sh"), mode: 0o755 },
      },
    },
    {
      name: "kubernetes-cni",
      version: cniPluginsVersion,
      description: "CNI reference plugins",
      files: { "/opt/cni/bin": { copy: path.join(parts, "usr/lib/cni") }, "/etc/cni/net.d": { folder: 0o755 } },
    },
  ];
}

async function buildPackage(
  directory: string,
  { name, version, description, depends, files }: DebianPackage,
): Promise<void> {
  const control = [
    `Package: ${name}`,
    `Version: ${version}-1.1`,
    `Architecture: ${architecture}`,
    "Maintainer: Bulkhead lab <root@lab.test>",
    ...(depends ? [`Depends: ${depends}`] : []),
    `Description: ${description}`,
  ];
  const root = path.join(directory, name);
  await writeTree(root, { ...files, "/DEBIAN/control": { text: `${control.join("\n")}\n` } });
  // They only ever cross the bridge, where compression would cost more than it saves.
  await run(["dpkg-deb", "-Znone", "--root-owner-group", "--build", root, directory]);
  await fs.rm(root, { recursive: true });
}

/** A folder of .deb files: kubeadm, kubelet, kubectl and kubernetes-cni. */
export async function kubernetesPackages(version: string): Promise<string> {
  const [bin, parts] = await Promise.all([kubernetesBinaries(version), debianParts()]);
  const packages = describePackages(version, bin, parts);
  return cached({
    name: `packages-${version}`,
    activity: `packaging Kubernetes ${version}`,
    inputs: packages,
    build: (directory) => Promise.all(packages.map((each) => buildPackage(directory, each))),
  });
}
