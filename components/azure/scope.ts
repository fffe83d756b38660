import * as pulumi from "@pulumi/pulumi";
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
  /**
   * The network is `deletedWith` it. A balancer of the cloud controller's, or a VM that a killed `up` never recorded,
   * would hold on to its parts, while Azure deletes a group's contents in the right order.
   */
  group: pulumi.CustomResource;
  /** What must succeed before anything that bills is made. */
  first: pulumi.Resource[];
}

/** Known before the VM is built, and after it has left the program. */
export const vmIdOf = ({ group }: Scope, machine: string): pulumi.Output<string> =>
  pulumi.interpolate`${group.id}/providers/Microsoft.Compute/virtualMachines/${machine}`;
