import { randomBytes } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { labLogin } from "../login";
import { labNetwork } from "../network";
import { run } from "../setup/run";
import { type Tree, writeTree } from "../setup/tree";
import type { System } from "../systems";
import { dropRecord, hostDir, type HostRecord, saveRecord } from "./record";

function home(folder: string, owner: number): Tree {
  return {
    [folder]: { folder: 0o700, owner },
    [`${folder}/.ssh`]: { folder: 0o700, owner },
    [`${folder}/.ssh/authorized_keys`]: { text: `${labLogin().publicKey}\n`, mode: 0o600, owner },
  };
}

async function writeIdentity(root: string, name: string, address: string): Promise<string> {
  await writeTree(root, {
    "/etc/hostname": { text: `${name}\n` },
    "/etc/hosts": { text: `127.0.0.1 localhost\n::1 localhost\n${address} ${name}\n` },
    // Nothing answers there, but CoreDNS does not start on kubeadm's Corefile without a resolver to forward to.
    "/etc/resolv.conf": { text: `nameserver ${labNetwork.gateway}\n` },
    "/etc/machine-id": { text: `${randomBytes(16).toString("hex")}\n`, mode: 0o444 },
    "/etc/ssh": { folder: 0o755 },
    ...home("/root", 0),
    ...home("/home/bulkhead", 1000),
  });
  // Two kinds, as on a real host, where a client has to ask for the kind that it has pinned.
  const keyFile = (type: string): string => path.join(root, `etc/ssh/ssh_host_${type}_key`);
  await Promise.all(
    ["ed25519", "ecdsa"].map((type) => run(["ssh-keygen", "-q", "-t", type, "-N", "", "-C", "", "-f", keyFile(type)])),
  );
  return (await fs.readFile(`${keyFile("ed25519")}.pub`, "utf8")).trim();
}

/** containerd never rewrites a layer, so hosts share those on disk and in memory. Only its databases are copied. */
async function cloneContainerdRoot(source: string, target: string): Promise<void> {
  await run(["cp", "--archive", "--link", source, target]);
  const databases = ["io.containerd.metadata.v1.bolt/meta.db", "io.containerd.snapshotter.v1.overlayfs/metadata.db"];
  for (const database of databases) {
    await run(["cp", "--archive", "--remove-destination", path.join(source, database), path.join(target, database)]);
  }
}

export async function removeDisk(name: string): Promise<void> {
  dropRecord(name);
  await run(["rm", "--recursive", "--force", "--one-file-system", hostDir(name)]);
}

/** Gives a host that is switched off a new disk. */
export async function createDisk(name: string, address: string, system: System): Promise<HostRecord> {
  const folder = hostDir(name);
  await removeDisk(name);
  // The disk holds set-uid programs and files of uid 1000, which mean something else on the machine.
  await fs.mkdir(path.dirname(folder), { recursive: true });
  await fs.mkdir(folder, { mode: 0o700 });
  const disk = path.join(folder, "disk");
  const hostKey = await writeIdentity(disk, name, address);
  for (const unit of system.maskedUnits ?? []) {
    await writeTree(disk, { [`/etc/systemd/system/${unit}`]: { link: "/dev/null" } });
  }

  const containerd = path.join(folder, "containerd");
  await (system.containerdRoot ? cloneContainerdRoot(system.containerdRoot, containerd) : fs.mkdir(containerd));

  const record = { name, address, hostKey, system };
  saveRecord(record);
  return record;
}
