import path from "node:path";
import { writeLauncher } from "../../toolchain/launcher";
import { remove } from "./resource-manager";
import { all, azureDir } from "./store";

export { all as azureResources } from "./store";

/** A PATH on which `az` is the stand-in, so that the `bulkhead` command reaches the stand-in's VMs. */
export function pathWithLabAz(): string {
  const folder = path.join(azureDir, "bin");
  writeLauncher(path.join(folder, "az"), "azure-native/az.js");
  return [folder, process.env.PATH].join(path.delimiter);
}

/** Deletes every resource group and its lab hosts, as one would after losing a stack's state. */
export async function emptySubscription(): Promise<void> {
  for (const { id } of all("resourceGroup")) await remove(id);
}
