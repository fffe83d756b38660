import path from "node:path";
import { cached } from "../setup/cache";
import { runContained } from "../setup/run";
import { debianCodename } from "../versions";

const barePackages = ["systemd", "systemd-sysv", "dbus", "openssh-server", "sudo"];
const nodePackages = [
  ...["containerd", "runc", "nftables", "iptables", "iproute2", "haproxy"],
  ...["jq", "curl", "openssl", "gpg", "ca-certificates", "procps"],
];

async function debianRoot(kind: string, packages: string[]): Promise<string> {
  const script = "systems/bootstrap.sh";
  const built = await cached({
    name: `debian-${kind}`,
    activity: `installing Debian for ${kind} hosts`,
    inputs: [debianCodename, packages],
    files: [script],
    build: (directory) => runContained(script, [path.join(directory, "root"), debianCodename, packages.join(",")]),
  });
  return path.join(built, "root");
}

export function bareDebian(): Promise<string> {
  return debianRoot("bare", barePackages);
}

export function preparedDebian(): Promise<string> {
  return debianRoot("prepared", [...barePackages, ...nodePackages]);
}

/** Debian packages, unpacked but not installed, from which the lab's images and CNI package take their files. */
export async function debianParts(): Promise<string> {
  const script = "systems/extract.sh";
  const packages = "etcd-server,etcd-client,busybox-static,catatonit,nftables,containernetworking-plugins";
  const built = await cached({
    name: "debian-parts",
    activity: "downloading etcd, nftables, BusyBox and the CNI plugins",
    inputs: [debianCodename, packages],
    files: [script],
    build: (directory) => runContained(script, [path.join(directory, "root"), debianCodename, packages]),
  });
  return path.join(built, "root");
}
