// Holds a managed identity to its roles, as Resource Manager does.
import fs from "node:fs";
import path from "node:path";
import { mayPerform } from "../identities";
import { referencesIn } from "../resource-manager";
import { AzureError, azureDir } from "../store";
import type { Request } from "./http";

export const activityFile: string = path.join(azureDir, "activity");

/** The actions that identities were allowed and refused, each once. */
export function activity(): Record<"allowed" | "refused", string[]> {
  const lines = fs.existsSync(activityFile)
    ? [...new Set(fs.readFileSync(activityFile, "utf8").split("\n"))].sort()
    : [];
  const marked = (mark: string): string[] => lines.flatMap((line) => (line.startsWith(mark) ? line.slice(1) : []));
  return { allowed: marked("+"), refused: marked("-") };
}

/** Such as Microsoft.Network/virtualNetworks/subnets. */
function typeOf(id: string): string {
  const [provider, ...rest] = id.split("/providers/").at(-1)!.split("/");
  return [provider, ...rest.filter((_, index) => index % 2 === 0)].join("/");
}

/** What a write needs on the resources that it names. */
const linkedActions: Record<string, string> = {
  "Microsoft.Network/publicIPAddresses": "join/action",
  "Microsoft.Network/virtualNetworks": "joinLoadBalancer/action",
  "Microsoft.Network/virtualNetworks/subnets": "join/action",
  "Microsoft.Network/networkInterfaces": "join/action",
  "Microsoft.Compute/disks": "write",
};

export function requireRights(principal: string, { method, url: { pathname: id }, body }: Request): void {
  const verb = { GET: "read", PUT: "write", PATCH: "write", DELETE: "delete" }[method] ?? "action";
  const linked = referencesIn(body).filter((other) => other !== id && typeOf(other) in linkedActions);
  const needs = [[id, verb], ...linked.map((other) => [other, linkedActions[typeOf(other)]])] as [string, string][];
  for (const [target, what] of needs) {
    const action = `${typeOf(target)}/${what}`;
    const isAllowed = mayPerform(principal, action, target);
    fs.appendFileSync(activityFile, `${isAllowed ? "+" : "-"}${action}\n`);
    if (!isAllowed) throw new AzureError("Forbidden", "AuthorizationFailed", `No right to ${action} over ${target}.`);
  }
}
