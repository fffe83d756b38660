import { randomUUID } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { removeDisk } from "../hosts/disk";
import { type GuestRecord, hostDir, saveRecord } from "../hosts/record";
import { bridge, macAddress, portName } from "../network";
import { labFile } from "../paths";
import { run } from "../setup/run";
import { agentSocket } from "./agent";
import { chooseAccelerator, diskFile, machineWithDisk } from "./qemu";
import { seedFile, writeSeed } from "./seed";

/** A guest's disk is a raw image, so its bytes are those that a thief would read. */
export function guestDisk(name: string): string {
  return path.join(hostDir(name), diskFile);
}

/** Gives a guest that is switched off a new disk and identity. */
export async function createGuest(name: string, address: string, image: string): Promise<GuestRecord> {
  const folder = hostDir(name);
  await removeDisk(name);
  await fs.mkdir(path.dirname(folder), { recursive: true });
  // It holds the host keys, and the socket that runs commands as root.
  await fs.mkdir(folder, { mode: 0o700 });
  await run(["cp", "--reflink=auto", "--sparse=always", path.join(image, diskFile), guestDisk(name)]);
  const uuid = randomUUID();
  const record = { name, address, hostKey: await writeSeed(folder, name, address, uuid), image, uuid };
  saveRecord(record);
  return record;
}

/** The command that runs a guest from its folder. */
export async function guestSupervisor({ address, image, uuid }: GuestRecord, cgroup: string): Promise<string[]> {
  const port = portName(address);
  return [
    ...["bash", labFile("vm/supervise.sh"), cgroup, bridge, port],
    ...machineWithDisk(image, await chooseAccelerator(image)),
    ...["-uuid", uuid, "-drive", `file=${seedFile},format=raw,if=virtio,readonly=on`],
    ...["-netdev", `tap,id=lab,ifname=${port},script=no,downscript=no`],
    ...["-device", `virtio-net-pci,netdev=lab,mac=${macAddress(address)},romfile=`],
    ...["-chardev", `socket,id=agent,path=${agentSocket},server=on,wait=off`],
    ...["-device", "virtio-serial-pci", "-device", "virtserialport,chardev=agent,name=org.qemu.guest_agent.0"],
  ];
}
