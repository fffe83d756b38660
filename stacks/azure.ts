import type { Cluster } from "../components";
import { AzureCluster } from "../components/azure";
import type { AzureSettings } from "../components/azure/plan/settings";
import type { StackConfig } from "./config";

// eslint-disable-next-line @typescript-eslint/no-unused-vars -- These two keys are for SSH hosts.
export async function azureStack({ nodes, ssh, ...args }: StackConfig & { azure: AzureSettings }): Promise<Cluster> {
  return (await AzureCluster.create("cluster", args)).cluster;
}
