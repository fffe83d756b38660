import type * as pulumi from "@pulumi/pulumi";
import type { SubnetSettings } from "./plan/fleet";
import type { AzureSettings } from "./plan/settings";

/** What every part of an Azure cluster is built from. */
export interface Scope {
  /** The cluster's name, which begins each resource's. */
  name: string;
  azure: AzureSettings;
  cluster: SubnetSettings;
  /** The location is always given: without one, the provider asks Azure for it during a preview. */
  place: { resourceGroupName: pulumi.Output<string>; location: string; tags: Record<string, string> };
  parent: pulumi.Resource;
}
