import fs from "node:fs";
import path from "node:path";
import type { BootOptions } from "../../hosts/pool";
import { withLock } from "../../setup/lock";
import { replaceFile } from "../../toolchain/files";
import { all, AzureError, azureDir, type Entry, save } from "./store";

export interface SubscriptionSettings {
  /** The quota of vCPUs. */
  cores: number;
  /** That of whoever runs Pulumi. */
  role: "Owner" | "Contributor";
  /** What every image is in the lab. */
  boot: BootOptions;
  /** Versions of images whose VMs cannot join. */
  brokenImages: string[];
}

const newSubscription: SubscriptionSettings = { cores: 10, role: "Owner", boot: {}, brokenImages: [] };
const closedRegions = ["westeurope"];
const file = path.join(azureDir, "subscription.json");

export const subscriptionSettings = (): SubscriptionSettings =>
  fs.existsSync(file) ? (JSON.parse(fs.readFileSync(file, "utf8")) as SubscriptionSettings) : newSubscription;

export const changeSubscription = (changes: Partial<SubscriptionSettings>): void =>
  replaceFile(file, JSON.stringify({ ...subscriptionSettings(), ...changes }));

export const resetSubscription = (): void => fs.rmSync(file, { force: true });

export function requireOpenRegion({ inputs: { location } }: Entry<"resourceGroup">): void {
  if (!closedRegions.includes(location)) return;
  throw new AzureError("Forbidden", "RequestDisallowedByAzure", `${location} is not accepting new customers.`);
}

const coresOf = ({ inputs }: Entry<"virtualMachine">): number => Number(/\d+/.exec(inputs.hardwareProfile.vmSize));

/** A VM counts from the moment that Azure accepts it. */
export function claimCores(vm: Entry<"virtualMachine">): Promise<void> {
  return withLock("azure-quota", async () => {
    const { cores } = subscriptionSettings();
    const used = all("virtualMachine").reduce((sum, other) => sum + (other.id === vm.id ? 0 : coresOf(other)), 0);
    if (used + coresOf(vm) <= cores) return save({ ...vm, outputs: { provisioningState: "Creating" } });
    const message = `The quota of Total Regional Cores is ${cores}. ${used} are in use, and this needs ${coresOf(vm)}.`;
    throw new AzureError("Conflict", "OperationNotAllowed", message);
  });
}
