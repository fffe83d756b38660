import fs from "node:fs/promises";
import path from "node:path";
import { cached } from "../setup/cache";
import { runContained } from "../setup/run";
import { debianCodename } from "../versions";

const barePackages = ["systemd", "systemd-sysv", "dbus", "openssh-server", "sudo"];
const nodePackages = [
  ...["containerd", "runc", "nftables", "iptables", "iproute2", "haproxy"],
  ...["jq", "curl", "openssl", "gpg", "ca-certificates", "procps"],
];
const partPackages = [
  ...["etcd-server", "etcd-client", "busybox-static", "catatonit"],
  ...["nftables", "containernetworking-plugins"],
];

async function debianRoot(name: string, activity: string, script: string, packages: string[]): Promise<string> {
  const built = await cached({
    name: `debian-${name}`,
    activity,
    inputs: [debianCodename, packages],
    files: [script],
    async build(directory) {
      // Its set-uid programs get no updates, so the machine's other users must not reach them.
      await fs.chmod(directory, 0o700);
      await runContained(script, [path.join(directory, "root"), debianCodename, packages.join(",")]);
    },
  });
  return path.join(built, "root");
}

export function bareDebian(): Promise<string> {
  return debianRoot("bare", "installing Debian for bare hosts", "systems/bootstrap.sh", barePackages);
}

export function preparedDebian(): Promise<string> {
  const packages = [...barePackages, ...nodePackages];
  return debianRoot("prepared", "installing Debian with containerd", "systems/bootstrap.sh", packages);
}

/** Debian packages, unpacked but not installed, from which the lab's images and CNI package take their files. */
export function debianParts(): Promise<string> {
  return debianRoot("parts", "downloading etcd, nft, BusyBox and CNI plugins", "systems/extract.sh", partPackages);
}

/** What the image of Azure's disk driver has under the program: Debian with the tools for ext4. */
export function diskToolsDebian(): Promise<string> {
  return debianRoot("disk-tools", "installing Debian for the disk driver", "systems/bootstrap.sh", [
    ...barePackages,
    "e2fsprogs",
  ]);
}
