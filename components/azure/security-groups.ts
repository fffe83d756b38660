// Groups go on network interfaces, so they hold on the user's own subnet too.
import * as network from "@pulumi/azure-native/network";
import type * as pulumi from "@pulumi/pulumi";
import type { Role } from "../plan/inventory";
import { securityRules } from "./plan/security-rules";
import type { Scope } from "./scope";

export interface SecurityGroup {
  id: pulumi.Output<string>;
  /** No interface may join the group before this. */
  complete: pulumi.Resource;
}

/**
 * The cloud controller adds rules to this one. An update of a group that lists its rules deletes all others, so here
 * each is a resource. It is not the group that workers have without the controller, whose rules cannot become resources.
 */
function createSharedGroup({ name, azure, cluster, place, parent, group: deletedWith }: Scope): SecurityGroup {
  const group = new network.NetworkSecurityGroup(`${name}-services`, place, { parent, deletedWith });
  const inGroup = { resourceGroupName: place.resourceGroupName, networkSecurityGroupName: group.name };
  // Azure takes one change to a group at a time.
  const complete = securityRules("worker", azure, cluster).reduce<pulumi.Resource>(
    (dependsOn, { name: securityRuleName, ...rule }) =>
      new network.SecurityRule(
        `${name}-${securityRuleName}`,
        { ...inGroup, ...rule, securityRuleName },
        { parent, dependsOn, deletedWith: group },
      ),
    group,
  );
  return { id: group.id, complete };
}

export function createSecurityGroup(scope: Scope, role: Role): SecurityGroup {
  const { name, azure, cluster, place, parent } = scope;
  if (role === "worker" && azure.cloudProvider) return createSharedGroup(scope);
  const args = { ...place, securityRules: securityRules(role, azure, cluster) };
  const group = new network.NetworkSecurityGroup(`${name}-${role}`, args, { parent, deletedWith: scope.group });
  return { id: group.id, complete: group };
}
