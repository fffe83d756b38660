import { defaultKubernetesVersion, labClusterSettings } from "../../lab";
import { azureResources, changeSubscription, emptySubscription, labAzureEnv } from "../../lab/plugins/azure-native";
import { TestCluster } from "./cluster";

/** An Azure stack on the stand-in. Its pools' names must start with the stack's. Nothing is built until `up`. */
export async function azureTestCluster(name: string, azure: object, subscription = {}): Promise<TestCluster> {
  await emptySubscription();
  changeSubscription(subscription);
  Object.assign(process.env, await labAzureEnv());
  const cluster = await TestCluster.create(name, []);
  cluster.config = {
    ...labClusterSettings(),
    kubernetesVersion: defaultKubernetesVersion,
    nodeSubnet: "10.213.0.192/27",
    azure: { location: "swedencentral", ...azure },
  };
  // It has no SSH key to make secret.
  const setConfig = cluster.stack.setConfig.bind(cluster.stack);
  cluster.stack.setConfig = (config) => setConfig(config);
  return cluster;
}

/** Azure's own id of each VM, by name. */
export const machinesOnAzure = () =>
  Object.fromEntries(azureResources("virtualMachine").map((vm) => [vm.inputs.vmName, vm.outputs.vmId]));

export async function disposeOnAzure(cluster?: TestCluster): Promise<void> {
  if (!process.env.BULKHEAD_KEEP) await emptySubscription();
  await cluster?.dispose();
}
