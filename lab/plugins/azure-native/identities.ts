import { randomUUID } from "node:crypto";
import { all, AzureError, type Entry, get } from "./store";
import { subscriptionSettings } from "./subscription";

export const tenantId = "11111111-1111-4111-8111-111111111111";

export function putIdentity(identity: Entry<"identity">): void {
  identity.outputs = { clientId: randomUUID(), principalId: randomUUID(), tenantId, ...identity.outputs };
}

export function requireRoleRights({ id }: Entry): void {
  if (subscriptionSettings().role === "Owner") return;
  throw new AzureError("Forbidden", "AuthorizationFailed", `A Contributor may not write ${id}.`);
}

export function mayPerform(principalId: string, action: string, id: string): boolean {
  return all("roleAssignment").some(({ inputs }) => {
    const [{ actions }] = get<"roleDefinition">(inputs.roleDefinitionId).inputs.permissions;
    const isInScope = `${id}/`.toLowerCase().startsWith(`${inputs.scope}/`.toLowerCase());
    return (
      inputs.principalId === principalId &&
      isInScope &&
      actions.some((own) => own.toLowerCase() === action.toLowerCase())
    );
  });
}
