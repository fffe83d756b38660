import path from "node:path";
import { cached } from "../setup/cache";
import type { Tree } from "../setup/tree";
import { debianParts } from "../systems/debian";
import { kubernetesBinaries } from "../tools";
import { cniPluginsVersion } from "../versions";
import { buildPackage, type DebianPackage, packageText } from "./deb";

/** The names, paths and units of the Kubernetes project's own packages. */
function describePackages(version: string, bin: string, parts: string): DebianPackage[] {
  const program = (name: string): Tree => ({ [`/usr/bin/${name}`]: { copy: path.join(bin, name) } });
  return [
    { name: "kubectl", version, description: "Kubernetes command-line client", files: program("kubectl") },
    {
      name: "kubeadm",
      version,
      description: "Kubernetes cluster bootstrapper",
      files: {
        ...program("kubeadm"),
        "/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf": { text: packageText("kubeadm/10-kubeadm.conf") },
      },
    },
    {
      name: "kubelet",
      version,
      description: "Kubernetes node agent",
      depends: "iptables, kubernetes-cni, mount, util-linux, libc6",
      files: {
        ...program("kubelet"),
        "/usr/lib/systemd/system/kubelet.service": { text: packageText("kubelet/kubelet.service") },
        "/etc/default/kubelet": { text: packageText("kubelet/default") },
        "/etc/kubernetes/manifests/.kubelet-keep": { text: "" },
        "/var/lib/kubelet/.kubelet-keep": { text: "" },
        "/DEBIAN/conffiles": { text: "/etc/default/kubelet\n" },
        "/DEBIAN/postinst": { text: packageText("kubelet/postinst.sh"), mode: 0o755 },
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
