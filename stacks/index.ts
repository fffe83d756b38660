import * as pulumi from "@pulumi/pulumi";
import type { Cluster } from "../components";
import { projectConfig, readStackConfig } from "./config";
import { sshStack } from "./ssh";

async function createCluster(): Promise<Cluster> {
  const { azure, ...config } = readStackConfig(projectConfig(pulumi.getProject(), pulumi.runtime.allConfig()));
  if (!azure) return sshStack(config);
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- Only an Azure stack loads azure-native.
  return (require("./azure") as typeof import("./azure")).azureStack({ ...config, azure });
}

export = async (): Promise<pulumi.Inputs> => {
  const { kubeconfig, inventory, certificateExpiry } = await createCluster();
  return { kubeconfig, inventory, certificateExpiry };
};
