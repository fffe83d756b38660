import type { Cluster } from "../components";
import { AzureCluster } from "../components/hosts/azure";
import type { AzureSettings } from "../components/plan/azure-settings";
import type { StackConfig } from "./config";

// eslint-disable-next-line @typescript-eslint/no-unused-vars -- These two keys are for SSH hosts.
export async function azureStack({ nodes, ssh, ...args }: StackConfig & { azure: AzureSettings }): Promise<Cluster> {
  return (await AzureCluster.create("cluster", args)).cluster;
}
