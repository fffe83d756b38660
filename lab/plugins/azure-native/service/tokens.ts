import { createHmac } from "node:crypto";
import { AzureError } from "../store";
import { serviceCertificate } from "./certificate";

/** Whoever runs Pulumi. Any other principal is a managed identity. */
export const user = "user";

let key: Promise<string> | undefined;

export async function tokenFor(principal: string): Promise<string> {
  key ??= serviceCertificate().then((pair) => pair.key);
  return `${principal}.${createHmac("sha256", await key)
    .update(principal)
    .digest("hex")}`;
}

export async function principalOf(authorization = ""): Promise<string> {
  const [, principal = ""] = /^Bearer ([^.]+)/.exec(authorization) ?? [];
  if (authorization === `Bearer ${await tokenFor(principal)}`) return principal;
  throw new AzureError("Unauthorized", "InvalidAuthenticationToken", "The access token is invalid.");
}
