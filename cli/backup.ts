import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { Command } from "commander";
import type { Inventory } from "../components/plan/inventory";
import {
  currentFormat,
  type Manifest,
  packBackup,
  SNAPSHOT,
  snapshotIsIntact,
  snapshotSchema,
  unpackBackup,
} from "./backup-file";
import { type ControlPlaneChoice, onAnyControlPlane, outputOf } from "./remote/control-plane";
import { cliScript } from "./remote/scripts";
import { withScratchFolder } from "./scratch";
import { findStack, readCluster, type StackOptions, withStackOptions } from "./stack";

export interface BackupOptions extends ControlPlaneChoice {
  force?: boolean;
  withoutQuorum?: boolean;
}

function fetchSnapshot(inventory: Inventory, localFile: string, options: BackupOptions): Promise<Manifest> {
  const { clusterId, kubernetesVersion } = inventory;
  return onAnyControlPlane(inventory, options, async (remote, node) => {
    // The only folder that etcd's container can write to.
    const FILE = `/var/lib/etcd/bulkhead-backup-${randomUUID()}`;
    const createdAt = new Date().toISOString();
    const printed = await outputOf(remote, cliScript("scripts/member.sh", "scripts/snapshot.sh"), {
      CLUSTER_ID: clusterId,
      NODE: node.name,
      FILE,
      WITHOUT_QUORUM: options.withoutQuorum ? "yes" : "",
    });
    try {
      const snapshot = snapshotSchema.parse(JSON.parse(printed.split("\n").at(-1) ?? ""));
      await remote.download(FILE, localFile);
      if (!(await snapshotIsIntact(localFile, snapshot.sha256))) throw new Error("the snapshot arrived damaged");
      return { ...currentFormat, clusterId, kubernetesVersion, createdAt, node: node.name, snapshot };
    } finally {
      await outputOf(remote, 'rm -f -- "$FILE"', { FILE }).catch(() => {
        console.warn(`Could not remove ${FILE} from ${node.name}. Delete it there.`);
      });
    }
  });
}

/** Writes a backup of the cluster to `file`, which appears only once it has been read back. */
export async function backup(inventory: Inventory, file: string, options: BackupOptions = {}): Promise<Manifest> {
  const parent = path.dirname(file);
  if (!fs.existsSync(parent)) throw new Error(`There is no folder ${parent}.`);
  if (!options.force && fs.existsSync(file)) throw new Error(`${file} exists. Choose another name, or pass --force.`);

  return withScratchFolder(parent, async (folder) => {
    const [snapshot, packed] = [path.join(folder, SNAPSHOT), path.join(folder, "backup")];
    await packBackup(folder, await fetchSnapshot(inventory, snapshot, options), packed);
    fs.rmSync(snapshot);
    const manifest = await unpackBackup(packed, folder);
    // Claims the name, which another backup may have taken by now.
    if (!options.force) fs.closeSync(fs.openSync(file, "wx", 0o600));
    fs.renameSync(packed, file);
    return manifest;
  });
}

function fileAt(target: string, { clusterId }: Inventory): string {
  const isFolder = target.endsWith("/") || fs.statSync(target, { throwIfNoEntry: false })?.isDirectory();
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  return isFolder ? path.join(target, `bulkhead-${clusterId.slice(0, 8)}-${time}.tgz`) : target;
}

export function backupCommand(): Command {
  return withStackOptions(new Command("backup"))
    .description("save a verified snapshot of etcd")
    .argument("[path]", "the file to write, or a folder to write a dated file in", ".")
    .option("--node <name>", "the control plane to ask (default: the first that can)")
    .option("--without-quorum", "accept a member that is cut off from the others")
    .option("--force", "replace the file if it exists")
    .action(async (target: string, options: StackOptions & BackupOptions) => {
      const { inventory } = await readCluster(await findStack(options));
      const file = fileAt(target, inventory);
      const { node, snapshot } = await backup(inventory, file, options);
      console.log(`Saved revision ${snapshot.revision} from ${node} as ${file}`);
    });
}
