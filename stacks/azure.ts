import type { Cluster } from "../components";
import type { AzureClusterArgs } from "../components/azure";
import { azureSettingsSchema } from "../components/azure/plan/settings";

export const azureConfigSchema = azureSettingsSchema
  .optional()
  .describe("Virtual machines on Azure, in place of `nodes`.");

export async function azureStack(args: AzureClusterArgs): Promise<Cluster> {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- Only an Azure stack loads azure-native.
  const { AzureCluster } = require("../components/azure") as typeof import("../components/azure");
  return (await AzureCluster.create("cluster", args)).cluster;
}
