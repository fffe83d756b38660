import { defaultKubernetesVersion, labClusterSettings } from "../../lab";
import { emptySubscription, pathWithLabAz } from "../../lab/plugins/azure-native";
import { TestCluster } from "./cluster";

/** An Azure stack on the stand-in. Its pools' names must start with the stack's. Nothing is built until `up`. */
export async function azureTestCluster(name: string, azure: object): Promise<TestCluster> {
  await emptySubscription();
  const cluster = await TestCluster.create(name, []);
  cluster.config = {
    ...labClusterSettings(),
    kubernetesVersion: defaultKubernetesVersion,
    nodeSubnet: "10.213.0.192/27",
    azure: { location: "westeurope", metadataAddresses: [], ...azure },
  };
  // It has no SSH key to make secret.
  const setConfig = cluster.stack.setConfig.bind(cluster.stack);
  cluster.stack.setConfig = (config) => setConfig(config);
  process.env.PATH = pathWithLabAz();
  return cluster;
}

export async function disposeOnAzure(cluster?: TestCluster): Promise<void> {
  if (!process.env.BULKHEAD_KEEP) await emptySubscription();
  await cluster?.dispose();
}
