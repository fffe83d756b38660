import { addressOf } from "../fabric";
import { all, AzureError, get } from "../store";
import { notImplemented, type Reply, type Request } from "./http";
import { tokenFor } from "./tokens";

const TOKEN_SECONDS = 86_400;

/** It knows the VM by the address that asks. */
export async function answerMetadata(request: Request): Promise<Reply> {
  const { url, headers, source } = request;
  const vm = all("virtualMachine").find(
    ({ inputs }) => addressOf(get(inputs.networkProfile.networkInterfaces[0].id)) === source,
  );
  if (!vm || headers.metadata?.toString().toLowerCase() !== "true") throw notImplemented(request);
  const { vmName: name, location, zones, hardwareProfile, identity } = vm.inputs;
  if (url.pathname === "/metadata/instance") {
    const compute = {
      name,
      location,
      zone: zones?.[0] ?? "",
      platformFaultDomain: "0",
      ...hardwareProfile,
      resourceId: vm.id,
    };
    return { body: { compute } };
  }
  if (url.pathname !== "/metadata/identity/oauth2/token") throw notImplemented(request);
  const { clientId, principalId } = identity ? get(identity.userAssignedIdentities[0]).outputs : {};
  if (!clientId || (url.searchParams.get("client_id") ?? clientId) !== clientId) {
    throw new AzureError("Bad Request", "invalid_request", "Identity not found");
  }
  const expiry = {
    expires_in: String(TOKEN_SECONDS),
    expires_on: String(Math.floor(Date.now() / 1000) + TOKEN_SECONDS),
  };
  const resource = url.searchParams.get("resource");
  return { body: { access_token: await tokenFor(String(principalId)), token_type: "Bearer", resource, ...expiry } };
}
