import os from "node:os";
import pLimit from "p-limit";
import { ensureBridge, removeBridge } from "../network";
import { withLock } from "../setup/lock";
import { isInstalled, requireLab } from "../setup/machine";
import { bareSystem, preparedSystem } from "../systems";
import { defaultKubernetesVersion } from "../versions";
import { assignAddresses } from "./addresses";
import { createDisk, removeDisk } from "./disk";
import { releaseAll, switchOff, switchOn } from "./power";
import { allRecords, findRecord, hostDir, hostFolders, type HostRecord, type LabHost, requireRecord } from "./record";

export interface BootOptions {
  /** The release whose packages and images a new host has. */
  kubernetesVersion?: string;
  /** A new host has systemd, sshd, sudo and apt, and nothing of Kubernetes. */
  bare?: boolean;
  /** A new host has containerd 2, and the etcd and CoreDNS that kubeadm names. */
  current?: boolean;
  /** By host name. The others get the lowest that are free. */
  addresses?: Record<string, string>;
}

function changePool<T>(work: () => Promise<T>): Promise<T> {
  requireLab();
  return withLock("pool", work);
}

/** Lets every host's work end before it reports a failure, so that none outlasts the pool's lock. */
async function forEachHost<T>(names: string[], work: (name: string) => Promise<T>): Promise<T[]> {
  const limit = pLimit(2 * os.availableParallelism());
  const results = [...new Set(names)].map((name) => limit(() => work(name)));
  await Promise.allSettled(results);
  return Promise.all(results);
}

function describe({ name, address, hostKey }: HostRecord): LabHost {
  return { name, address, hostKey };
}

async function remove(name: string): Promise<void> {
  await switchOff(name);
  await removeDisk(name);
}

/** Creates the hosts that do not exist and boots those that are off. One that exists keeps its disk. */
export async function bootHosts(names: string[], options: BootOptions = {}): Promise<LabHost[]> {
  requireLab();
  names.forEach(hostDir);
  const { bare = false, current = false, kubernetesVersion = defaultKubernetesVersion, addresses = {} } = options;
  const system = await (bare ? bareSystem() : preparedSystem(kubernetesVersion, { current }));
  return changePool(async () => {
    const existing = new Map(allRecords().map((host) => [host.name, host.address]));
    const assigned = assignAddresses(names, new Map(Object.entries(addresses)), existing);
    await ensureBridge();
    return forEachHost(names, async (name) => {
      const host = findRecord(name) ?? (await createDisk(name, assigned.get(name)!, system));
      await switchOn(host);
      return describe(host);
    });
  });
}

export function powerOff(name: string): Promise<void> {
  return changePool(() => switchOff(requireRecord(name).name));
}

export function powerOn(name: string): Promise<void> {
  return changePool(async () => {
    const host = requireRecord(name);
    await ensureBridge();
    await switchOn(host);
  });
}

/** The same name and address on a new disk, with a new host key. */
export function reimage(name: string): Promise<LabHost> {
  return changePool(async () => {
    const { address, system } = requireRecord(name);
    await ensureBridge();
    await switchOff(name);
    const host = await createDisk(name, address, system);
    await switchOn(host);
    return describe(host);
  });
}

export async function removeHosts(names: string[]): Promise<void> {
  await changePool(() => forEachHost(names, remove));
}

/** Removes every host and the bridge. The cache stays. */
export function labDown(): Promise<void> {
  return changePool(async () => {
    await forEachHost(hostFolders(), remove);
    await releaseAll();
    if (isInstalled("ip")) await removeBridge();
  });
}
