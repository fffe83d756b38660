// The requests that Bulkhead, the cloud controller and the disk driver make of Resource Manager.
import { createHmac } from "node:crypto";
import path from "node:path";
import { z } from "zod";
import { startBlobService } from "../blob-service";
import { isRunning } from "../guest";
import { remove } from "../resource-manager";
import { AzureError, type Entry, everything, find, get } from "../store";
import { notImplemented, type Reply, type Request } from "./http";
import { accept, progressOf } from "./operations";
import { requireRights } from "./rights";
import { describe } from "./shapes";
import { principalOf, user } from "./tokens";
import { write } from "./writes";

const sasRequest = z.strictObject({
  canonicalizedResource: z.string(),
  signedResource: z.literal("b"),
  signedPermission: z.string().regex(/^r?w?d?$/),
  signedProtocol: z.literal("https"),
  signedExpiry: z.iso.datetime(),
});

function sign(account: Entry, body: unknown): object {
  const { canonicalizedResource, signedPermission: sp, signedExpiry: se } = sasRequest.parse(body);
  const sig = createHmac("sha256", account.id).update([canonicalizedResource, sp, se].join("\n")).digest("base64");
  return { serviceSasToken: new URLSearchParams({ sr: "b", sp, se, sig }).toString() };
}

/** Any principal of a subscription may read which zones its regions have. */
function zones(): object {
  const zoneMappings = everything().flatMap(({ kind, inputs }) =>
    kind === "resourceGroup" ? { location: (inputs as { location: string }).location, zones: ["1", "2", "3"] } : [],
  );
  return { resourceTypes: [{ resourceType: "virtualMachines", zoneMappings }] };
}

async function instanceView({ hidden: { host } }: Entry): Promise<object> {
  const power = typeof host !== "string" ? "starting" : (await isRunning(host)) ? "running" : "stopped";
  const provisioning = power === "starting" ? "creating" : "succeeded";
  return { statuses: [{ code: `ProvisioningState/${provisioning}` }, { code: `PowerState/${power}` }] };
}

async function read({ url }: Request): Promise<object> {
  const id = url.pathname;
  if (id.endsWith("/instanceView")) return instanceView(get(path.dirname(id)));
  // An id has a name after each type, and a collection's has none after the last.
  if (id.split("/").length % 2 === 0) {
    if (id.endsWith("/runCommands")) get(path.dirname(id));
    const members = everything().filter((entry) => path.dirname(entry.id).toLowerCase() === id.toLowerCase());
    return { value: members.map((entry) => describe(entry)) };
  }
  if (/\/backendAddressPools\/[^/]+$/.test(id)) {
    const { properties } = get<"serviceBalancer">(path.join(id, "../..")).inputs;
    return properties.backendAddressPools.find(({ name }) => name === path.basename(id)) ?? get(id);
  }
  const entry = get(id);
  if (entry.kind === "storageAccount") entry.outputs.primaryEndpoints = { blob: await startBlobService(entry.id) };
  return describe(entry, url.searchParams.get("$expand") === "instanceView");
}

export async function answerApi(request: Request): Promise<Reply> {
  const { method, url, headers, body } = request;
  const id = url.pathname;
  const principal = await principalOf(headers.authorization);
  const progress = await progressOf(id);
  if (progress) return progress;
  if (!url.searchParams.has("api-version")) throw new AzureError("Bad Request", "MissingApiVersionParameter", id);
  if (/^\/subscriptions\/[^/]+\/providers\/Microsoft.Compute$/.test(id)) return { body: zones() };
  if (principal !== user) requireRights(principal, request);

  if (method === "GET") return { body: await read(request) };
  if (method === "PUT" || method === "PATCH") return write(request);
  if (method === "DELETE") return find(id) ? accept(request, remove(get(id).id)) : { status: 204 };
  if (id.endsWith("/ListServiceSas")) return { body: sign(get(path.dirname(id)), body) };
  throw notImplemented(request);
}
