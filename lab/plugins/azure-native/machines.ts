import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { bootHosts, removeHosts } from "../../hosts/pool";
import { findRecord } from "../../hosts/record";
import { withLock } from "../../setup/lock";
import { addressOf, frontendOf } from "./fabric";
import { inGuest } from "./guest";
import { AzureError, type Entry, get, save } from "./store";

async function bootOwnHost(name: string, address: string): Promise<void> {
  if (findRecord(name)) throw new AzureError("Conflict", "Conflict", `The lab has a host ${name} already.`);
  await bootHosts([name], { addresses: { [name]: address } });
}

export async function putMachine(vm: Entry<"virtualMachine">, old?: Entry<"virtualMachine">): Promise<void> {
  const { osProfile, networkProfile } = vm.inputs;
  if (old) {
    const fixed = (["osProfile", "zones"] as const).find((key) => !isDeepStrictEqual(old.inputs[key], vm.inputs[key]));
    if (fixed)
      throw new AzureError("Conflict", "PropertyChangeNotAllowed", `Changing property '${fixed}' is not allowed.`);
    return;
  }
  const host = osProfile.computerName;
  await bootOwnHost(host, addressOf(get(networkProfile.networkInterfaces[0].id)));
  const keys = osProfile.linuxConfiguration.ssh.publicKeys.map((key) => key.keyData).join("\n");
  const thumbprint = await inGuest(host, "provision.sh", [osProfile.adminUsername, keys], osProfile.customData);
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
