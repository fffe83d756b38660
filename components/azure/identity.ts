import * as authorization from "@pulumi/azure-native/authorization";
import * as managedidentity from "@pulumi/azure-native/managedidentity";
import * as pulumi from "@pulumi/pulumi";
import { digest } from "../plan/digest";
import { valueOf } from "../value-of";
import { Action } from "./action";
import { groupActions, networkActions } from "./plan/cloud-rights";
import type { Scope } from "./scope";

export interface CloudIdentity {
  identity: managedidentity.UserAssignedIdentity;
  assignments: pulumi.Resource[];
}

const ROLE_SPREAD_SECONDS = 30;
const MORE_THAN_CONTRIBUTOR =
  "azure.cloudProvider defines a role and assigns it, which Contributor may not. This `up` needs Owner, or Contributor " +
  "plus User Access Administrator. Without that it stops before it has made anything that bills.";

/** The identity of the control planes' VMs, with the rights that the cloud controller and the disk driver use. */
export function createCloudIdentity({ name, azure, place, parent, group }: Scope): CloudIdentity {
  const identity = new managedidentity.UserAssignedIdentity(`${name}-cloud`, place, { parent });
  function assign(purpose: string, scope: pulumi.Input<string>, actions: string[]): authorization.RoleAssignment {
    const role = new authorization.RoleDefinition(
      `${name}-${purpose}`,
      {
        scope,
        // It must be the only one of its name in the tenant.
        roleName: group.id.apply((id) => `Bulkhead ${purpose} ${digest(id.toLowerCase())}`),
        description: "For a Kubernetes cluster's cloud controller and disk driver.",
        assignableScopes: [scope],
        permissions: [{ actions }],
      },
      { parent },
    );
    // A new role takes a while to reach all of Azure, which until then refuses to assign it.
    const spread = new Action("Pause", `${name}-${purpose}-role`, { seconds: ROLE_SPREAD_SECONDS }, [role.roleName], {
      parent,
    });
    const assignment = { scope, roleDefinitionId: role.id, principalId: identity.principalId };
    return new authorization.RoleAssignment(
      `${name}-${purpose}`,
      { ...assignment, principalType: "ServicePrincipal" },
      { parent, dependsOn: spread },
    );
  }
  const onGroup = assign("cloud", group.id, [...groupActions, ...(azure.subnet ? [] : networkActions)]);
  const usersNetwork = azure.subnet?.id.replace(/\/subnets\/[^/]+$/i, "");
  // A preview knows the id of an assignment that exists.
  void valueOf(onGroup.id).then((id) => (id ? undefined : pulumi.log.warn(MORE_THAN_CONTRIBUTOR, parent)));
  return {
    identity,
    assignments: [onGroup, ...(usersNetwork ? [assign("network", usersNetwork, networkActions)] : [])],
  };
}
