// Stands in for `az rest`, and for the few requests that the `bulkhead` command makes with it.
import { createHmac } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import { z } from "zod";
import { startBlobService } from "./blob-service";
import { runCommand } from "./inputs";
import { put, remove } from "./resource-manager";
import { all, AzureError, type Entry, get, parentOf } from "./store";

const sasRequest = z.strictObject({
  canonicalizedResource: z.string(),
  signedResource: z.literal("b"),
  signedPermission: z.string().regex(/^r?w?d?$/),
  signedProtocol: z.literal("https"),
  signedExpiry: z.iso.datetime(),
});

function describe({ id, inputs, outputs, hidden }: Entry, expanded = false): object {
  const properties = { ...outputs, instanceView: expanded ? hidden.instanceView : undefined };
  return { id, name: path.basename(id), location: (inputs as { location?: string }).location, properties };
}

function sign(account: Entry, body: unknown): object {
  const { canonicalizedResource, signedPermission: sp, signedExpiry: se } = sasRequest.parse(body);
  const sig = createHmac("sha256", account.id).update([canonicalizedResource, sp, se].join("\n")).digest("base64");
  return { serviceSasToken: new URLSearchParams({ sr: "b", sp, se, sig }).toString() };
}

async function answer(method: string, url: URL, body: unknown): Promise<object | void> {
  const id = url.pathname;
  if (!url.searchParams.has("api-version")) throw new AzureError("Bad Request", "MissingApiVersionParameter", id);
  if (method === "get" && id.endsWith("/runCommands")) {
    return { value: all("runCommand", get(path.dirname(id)).id).map((entry) => describe(entry)) };
  }
  if (method === "get") {
    const entry = get(id);
    if (entry.kind === "storageAccount") entry.outputs.primaryEndpoints = { blob: await startBlobService(id) };
    return describe(entry, url.searchParams.get("$expand") === "instanceView");
  }
  if (method === "post" && id.endsWith("/ListServiceSas")) return sign(get(path.dirname(id)), body);
  if (method === "delete" && id.includes("/runCommands/")) return remove(id);
  if (method === "put" && id.includes("/runCommands/")) {
    const { properties, ...rest } = body as { properties: object };
    const { resourceGroupName, vmName } = get<"virtualMachine">(parentOf(id)).inputs;
    const inputs = runCommand.parse({
      ...rest,
      ...properties,
      resourceGroupName,
      vmName,
      runCommandName: path.basename(id),
    });
    return describe(await put("runCommand", id, inputs));
  }
  throw new Error(`The lab's stand-in for az does not implement ${method} ${id}.`);
}

async function main(): Promise<void> {
  const text = { type: "string" } as const;
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { method: text, url: text, body: text, output: text, "only-show-errors": { type: "boolean" } },
  });
  if (positionals.join(" ") !== "rest" || (values.body ?? "@-") !== "@-") {
    throw new Error("The lab's stand-in for az implements only `az rest`, with a body on standard input.");
  }
  const body: unknown = values.body && JSON.parse(fs.readFileSync(0, "utf8"));
  const response = await answer(values.method ?? "get", new URL(values.url ?? "", "stand-in://lab"), body);
  if (response) console.log(JSON.stringify(response));
}

main().catch((error: Error) => {
  const refusal = error instanceof AzureError && { error: { code: error.code, message: error.detail } };
  console.error(`ERROR: ${refusal ? `${(error as AzureError).status}(${JSON.stringify(refusal)})` : error.message}`);
  process.exitCode = 1;
});
