import fs from "node:fs/promises";
import { labId, stateDir } from "./paths";
import { withLock } from "./setup/lock";
import { run } from "./setup/run";

export const labNetwork = { subnet: "10.213.0.0/24", gateway: "10.213.0.1" } as const;
export const bridge = "bulkhead0";

/** The addresses that a host may have. */
export const hostAddresses: string[] = Array.from({ length: 253 }, (_, index) => `10.213.0.${index + 2}`);

interface Link {
  ifname: string;
  ifalias?: string;
  master?: string;
}

function lastOctet(address: string): number {
  return Number(address.split(".")[3]);
}

/** Fixed by the address, so that no neighbour's ARP entry is stale after a reboot. */
export function macAddress(address: string): string {
  return `02:00:0a:d5:00:${lastOctet(address).toString(16).padStart(2, "0")}`;
}

export const portPrefix = `bh${labId}-`;

/** The machine's end of a host's cable. */
export function portName(address: string): string {
  return `${portPrefix}${lastOctet(address)}`;
}

async function links(): Promise<Link[]> {
  return JSON.parse(await run(["ip", "-json", "link"])) as Link[];
}

/** The subnet is fixed, so a machine has one lab at a time. The bridge's alias says whose it is. */
function otherOwner(all: Link[]): string | undefined {
  const inUse = all.some((link) => link.master === bridge && !link.ifname.startsWith(portPrefix));
  return inUse ? (all.find((link) => link.ifname === bridge)?.ifalias ?? "another folder") : undefined;
}

export function ensureBridge(): Promise<void> {
  return withLock("bridge", async () => {
    const all = await links();
    const owner = otherOwner(all);
    if (owner)
      throw new Error(`The lab in ${owner} is using ${labNetwork.subnet}. Run "bulkhead lab down" there first.`);
    if (!all.some((link) => link.ifname === bridge)) {
      await run(["ip", "link", "add", bridge, "address", macAddress(labNetwork.gateway), "type", "bridge"]);
    }
    // Keeps the hosts in even on a machine that forwards for others.
    await fs.writeFile(`/proc/sys/net/ipv4/conf/${bridge}/forwarding`, "0");
    await run(["ip", "address", "replace", `${labNetwork.gateway}/24`, "dev", bridge]);
    await run(["ip", "link", "set", bridge, "alias", stateDir, "up"]);
  });
}

export function removeBridge(): Promise<void> {
  return withLock("bridge", async () => {
    const all = await links();
    // An interruption can leave it without an alias.
    const ours = all.some((link) => link.ifname === bridge && (link.ifalias ?? stateDir) === stateDir);
    if (ours && !otherOwner(all)) await run(["ip", "link", "delete", bridge]);
  });
}
