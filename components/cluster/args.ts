import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import type { Host } from "../hosts/host";
import type { ClusterPkiArgs } from "../pki/cluster-pki";
import { clusterProblems, nodeSchema, type NodeSettings } from "../plan/nodes";
import { parseEach, refuse } from "../plan/problems";
import { clusterSettingsSchema, type ClusterSettings, type ClusterSettingsInput } from "../plan/settings";

export type ClusterNodeArgs = z.input<typeof nodeSchema> & { host: Host };

/** The settings are those of the stack config; docs/config.md describes each. */
export interface ClusterArgs extends ClusterSettingsInput {
  nodes: ClusterNodeArgs[];
  ca?: ClusterPkiArgs["ca"];
  /** In place of `externalEndpoint`: a balancer on port 6443 whose address comes from another resource. */
  externalAddress?: pulumi.Input<string>;
}

export interface CheckedArgs {
  settings: ClusterSettings;
  nodes: { settings: NodeSettings; host: Host }[];
}

/** `bulkhead restore` and the runbook set these with `pulumi config`, which must work on any program. */
export function withStackConfig<Args extends object>(args: Args): Args {
  const config = new pulumi.Config();
  return { restoredFrom: config.get("restoredFrom"), repair: config.get("repair"), ...args };
}

export function checkArgs({ nodes: given, ...rest }: Omit<ClusterArgs, "ca" | "externalAddress">): CheckedArgs {
  const settings = parseEach(clusterSettingsSchema, withStackConfig(rest));
  const nodes = given.map(({ host, ...node }, index) => ({ host, ...parseEach(nodeSchema, node, ["nodes", index]) }));
  refuse([
    ...settings.problems,
    ...nodes.flatMap((node) => node.problems),
    ...clusterProblems(
      settings.value,
      nodes.map((node) => node.value),
    ),
  ]);
  return {
    settings: settings.value as ClusterSettings,
    nodes: nodes.map(({ host, value }) => ({ host, settings: value as NodeSettings })),
  };
}
