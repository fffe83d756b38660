// A managed disk is a sparse file, and an attached one is a loop device of that file.
import fs from "node:fs";
import path from "node:path";
import { run } from "../../setup/run";
import { inGuest } from "./guest";
import { all, AzureError, azureDir, type Entry, get, save } from "./store";

type Disk = Entry<"disk">;
type Vm = Entry<"virtualMachine">;
export type DataDisk = NonNullable<Vm["inputs"]["storageProfile"]["dataDisks"]>[number];

interface Attachment {
  vm: string;
  host: string;
  device: string;
  dataDisk: DataDisk;
}

const fileOf = ({ id }: Disk): string => path.join(azureDir, "disks", path.basename(id));
export const attachmentOf = (disk: Disk): Attachment | undefined => disk.hidden.attachment as Attachment | undefined;

export const dataDisksOf = ({ id }: Vm): DataDisk[] =>
  all("disk")
    .map(attachmentOf)
    .flatMap((attachment) => (attachment?.vm === id ? attachment.dataDisk : []));

export async function putDisk(disk: Disk): Promise<void> {
  fs.mkdirSync(path.dirname(fileOf(disk)), { recursive: true, mode: 0o700 });
  await run(["truncate", `--size=${disk.inputs.properties.diskSizeGB}G`, fileOf(disk)]);
  const device = attachmentOf(disk)?.device;
  if (device) await run(["losetup", "--set-capacity", device]);
}

export async function detach(disk: Disk): Promise<void> {
  const attachment = attachmentOf(disk);
  if (!attachment) return;
  save({ ...disk, hidden: {} });
  // The VM may be off or gone.
  await inGuest(attachment.host, "disk.sh", [String(attachment.dataDisk.lun)]).catch(() => undefined);
  // By its file, since after a reboot of the machine that device may be somebody else's.
  const devices = await run(["losetup", "--noheadings", "--output=NAME", "--associated", fileOf(disk)]);
  for (const device of devices.split("\n").filter(Boolean)) await run(["losetup", "--detach", device]);
}

export async function removeDisk(disk: Disk): Promise<void> {
  await detach(disk);
  fs.rmSync(fileOf(disk), { force: true });
}

/** An update of a VM detaches every disk that it does not list. */
export async function detachAllBut(vm: Vm, listed: DataDisk[]): Promise<void> {
  const kept = listed.flatMap(({ managedDisk, toBeDetached }) => (toBeDetached ? [] : managedDisk.id.toLowerCase()));
  for (const disk of all("disk")) {
    if (attachmentOf(disk)?.vm === vm.id && !kept.includes(disk.id.toLowerCase())) await detach(disk);
  }
}

export async function attach(vm: Vm, dataDisk: DataDisk): Promise<void> {
  const disk = get<"disk">(dataDisk.managedDisk.id);
  const holder = attachmentOf(disk)?.vm;
  if (holder === vm.id) return;
  if (holder) throw new AzureError("Conflict", "OperationNotAllowed", `${disk.id} is attached to ${holder}.`);
  if (disk.inputs.zones?.[0] !== vm.inputs.zones?.[0]) {
    throw new AzureError("Bad Request", "BadRequest", `${disk.id} is not in the zone of ${vm.id}.`);
  }
  const host = String(vm.hidden.host);
  const device = (await run(["losetup", "--find", "--show", fileOf(disk)])).trim();
  save({ ...disk, hidden: { attachment: { vm: vm.id, host, device, dataDisk } } });
  const numbers = fs
    .readFileSync(`/sys/class/block/${path.basename(device)}/dev`, "utf8")
    .trim()
    .split(":");
  await inGuest(host, "disk.sh", [String(dataDisk.lun), device, ...numbers]);
}
