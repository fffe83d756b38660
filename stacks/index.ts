import * as pulumi from "@pulumi/pulumi";
import type { Cluster } from "../components";
import { azureStack } from "./azure";
import { projectConfig, readStackConfig } from "./config";
import { configSizeWarning } from "./config-size";
import { sshStack } from "./ssh";

// Pulumi's SDK formats a stack trace for each of its promises, and stores one in state with each resource.
if (!process.env.BULKHEAD_TRACE) {
  Error.stackTraceLimit = 0;
  Error.prepareStackTrace = String;
}

async function createCluster(): Promise<Cluster> {
  const warning = configSizeWarning(process.env.PULUMI_CONFIG ?? "");
  if (warning) await pulumi.log.warn(warning);
  const given = projectConfig(pulumi.getProject(), pulumi.runtime.allConfig());
  const { azure, nodes, ssh, ...settings } = readStackConfig(given, pulumi.getRootDirectory());
  return azure ? azureStack({ ...settings, azure }) : sshStack({ ...settings, nodes, ssh });
}

export = async (): Promise<pulumi.Inputs> => {
  const { kubeconfig, inventory, certificateExpiry } = await createCluster();
  return { kubeconfig, inventory, certificateExpiry };
};
