import os from "node:os";
import pLimit from "p-limit";
import { ensureBridge, removeBridge } from "../network";
import { withLock } from "../setup/lock";
import { isInstalled, requireLab } from "../setup/machine";
import { bareSystem, preparedSystem } from "../systems";
import { defaultKubernetesVersion } from "../versions";
import { createGuest } from "../vm/guest";
import { guestImage } from "../vm/image";
import { assignAddresses } from "./addresses";
import { createDisk, removeDisk } from "./disk";
import { releaseAll, switchOff, switchOn, waitForSshd } from "./power";
import {
  allRecords,
  findRecord,
  hostDir,
  hostFolders,
  type HostRecord,
  isGuest,
  type LabHost,
  requireRecord,
} from "./record";

export interface BootOptions {
  /** The release whose packages and images a new host has. */
  kubernetesVersion?: string;
  /** A new host has systemd, sshd, sudo and apt, and nothing of Kubernetes. */
  bare?: boolean;
  /** A new host has containerd 2, and the etcd and CoreDNS that kubeadm names. */
  current?: boolean;
  /** Prepared hosts also have the image of the NetworkPolicy engine. */
  networkPolicy?: boolean;
  /** Prepared hosts also have the images of `addons.metricsServer` and `addons.localStorage`. */
  addons?: boolean;
  /** Prepared hosts also have the images of `azure.cloudProvider`. */
  azure?: boolean;
  /** A new host is a virtual machine, with a kernel of its own. It is always bare. */
  vm?: boolean;
  /** A new virtual machine runs Ubuntu 24.04. */
  ubuntu?: boolean;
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

/** Builds what new hosts of this kind start from, and gives the function that creates one. */
async function hostMaker(options: BootOptions): Promise<(name: string, address: string) => Promise<HostRecord>> {
  const { bare = false, current = false, vm = false, kubernetesVersion = defaultKubernetesVersion } = options;
  if (vm) {
    if (current) throw new Error('A virtual machine starts bare, so it cannot also be "current".');
    const image = await guestImage(options.ubuntu ? "ubuntu" : "debian");
    return (name, address) => createGuest(name, address, image);
  }
  if (options.ubuntu) throw new Error('Only a virtual machine can run Ubuntu: ask for "vm" too.');
  const system = await (bare ? bareSystem() : preparedSystem(kubernetesVersion, options));
  return (name, address) => createDisk(name, address, system);
}

/** Waits for guests outside the pool's lock, so that a slow boot holds up no other caller. */
async function bringUp(switchOnHosts: () => Promise<HostRecord[]>): Promise<LabHost[]> {
  const hosts = await changePool(switchOnHosts);
  await Promise.all(hosts.filter(isGuest).map(waitForSshd));
  return hosts.map(describe);
}

/** Creates the hosts that do not exist and boots those that are off. One that exists keeps its disk. */
export async function bootHosts(names: string[], options: BootOptions = {}): Promise<LabHost[]> {
  requireLab();
  names.forEach(hostDir);
  const create = await hostMaker(options);
  return bringUp(async () => {
    const existing = new Map(allRecords().map((host) => [host.name, host.address]));
    const assigned = assignAddresses(names, new Map(Object.entries(options.addresses ?? {})), existing);
    await ensureBridge();
    return forEachHost(names, async (name) => {
      const host = findRecord(name) ?? (await create(name, assigned.get(name)!));
      await switchOn(host);
      return host;
    });
  });
}

export function powerOff(name: string): Promise<void> {
  return changePool(() => switchOff(requireRecord(name).name));
}

export async function powerOn(name: string): Promise<void> {
  await bringUp(async () => {
    const host = requireRecord(name);
    await ensureBridge();
    await switchOn(host);
    return [host];
  });
}

/** The same name and address on a new disk, with a new host key. */
export async function reimage(name: string): Promise<LabHost> {
  const [reimaged] = await bringUp(async () => {
    const old = requireRecord(name);
    await ensureBridge();
    await switchOff(name);
    const host = await (isGuest(old)
      ? createGuest(name, old.address, old.image)
      : createDisk(name, old.address, old.system));
    await switchOn(host);
    return [host];
  });
  return reimaged!;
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
