import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { bootHosts, type BootOptions, removeHosts } from "../../hosts/pool";
import { findRecord } from "../../hosts/record";
import { withLock } from "../../setup/lock";
import { detachAllBut } from "./disks";
import { addressOf, frontendOf } from "./fabric";
import { inGuest } from "./guest";
import { startService } from "./service/start";
import { claimCores, subscriptionSettings } from "./subscription";
import { AzureError, type Entry, get, save } from "./store";

async function bootOwnHost(name: string, address: string, options: BootOptions = {}): Promise<void> {
  if (findRecord(name)) throw new AzureError("Conflict", "Conflict", `The lab has a host ${name} already.`);
  await bootHosts([name], { ...options, addresses: { [name]: address } });
}

export async function putMachine(vm: Entry<"virtualMachine">, old?: Entry<"virtualMachine">): Promise<void> {
  const { osProfile, networkProfile } = vm.inputs;
  if (old?.hidden.host) {
    const fixed = (["osProfile", "zones"] as const).find((key) => !isDeepStrictEqual(old.inputs[key], vm.inputs[key]));
    if (fixed)
      throw new AzureError("Conflict", "PropertyChangeNotAllowed", `Changing property '${fixed}' is not allowed.`);
    return detachAllBut(vm, vm.inputs.storageProfile.dataDisks ?? []);
  }
  const host = osProfile.computerName;
  await claimCores(vm);
  const { boot, brokenImages } = subscriptionSettings();
  await bootOwnHost(host, addressOf(get(networkProfile.networkInterfaces[0].id)), boot);
  await startService();
  const keys = osProfile.linuxConfiguration.ssh.publicKeys.map((key) => key.keyData).join("\n");
  const thumbprint = await inGuest(host, "provision.sh", [osProfile.adminUsername, keys], osProfile.customData);
  if (brokenImages.includes(vm.inputs.storageProfile.imageReference.version ?? "")) await inGuest(host, "break.sh");
  vm.outputs.vmId = randomUUID();
  vm.hidden = { host, thumbprint };
}

/** The balancer is a lab host that runs haproxy at the frontend's address. */
export async function putBalancer(balancer: Entry<"loadBalancer">, old?: Entry<"loadBalancer">): Promise<void> {
  const address = frontendOf(balancer);
  if (old) {
    if (frontendOf(old) === address) return;
    throw new AzureError("Bad Request", "NotImplemented", "The stand-in cannot move a frontend.");
  }
  const host = `balancer-${address.replaceAll(".", "-")}`;
  await bootOwnHost(host, address);
  balancer.hidden = { host };
}

export async function removeHostOf(entry: Entry): Promise<void> {
  // From here on, the fabric leaves the host alone.
  await withLock("azure-fabric", async () => save({ ...entry, hidden: {} }));
  if (typeof entry.hidden.host === "string") await removeHosts([entry.hidden.host]);
}

export async function removeMachine(vm: Entry<"virtualMachine">): Promise<void> {
  await removeHostOf(vm);
  await detachAllBut(vm, []);
}
