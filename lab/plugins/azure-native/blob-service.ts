import { fork } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { labNetwork } from "../../network";
import { find } from "./store";

const LIFETIME_MS = 5 * 60_000;
const permissions: Record<string, string> = { GET: "r", PUT: "w", DELETE: "d" };

/** Starts a process that serves one transfer, over plain HTTP on the lab's bridge. Gives its URL. */
export async function startBlobService(accountId: string): Promise<string> {
  const service = fork(__filename, [accountId], { stdio: ["ignore", "ignore", "ignore", "ipc"] });
  const [port] = (await once(service, "message")) as [number];
  service.disconnect();
  service.unref();
  return `http://${labNetwork.gateway}:${port}/`;
}

function isAuthorised(accountId: string, method: string, { pathname, searchParams }: URL): boolean {
  const { sp = "", se = "", sig } = Object.fromEntries(searchParams);
  const resource = `/blob/${path.basename(accountId)}${pathname}`;
  const expected = createHmac("sha256", accountId).update([resource, sp, se].join("\n")).digest("base64");
  return sig === expected && sp.includes(permissions[method] ?? "?") && Date.parse(se) > Date.now();
}

function serve(accountId: string): void {
  const blobs = new Map<string, Buffer>();
  const server = http.createServer(async (request, response) => {
    const { method = "", headers } = request;
    const url = new URL(request.url ?? "", "http://lab");
    const body = await buffer(request);
    const reply = (status: number, content?: Buffer): void => void response.writeHead(status).end(content);
    if (!isAuthorised(accountId, method, url)) return reply(403);
    if (!find(`${accountId}/blobServices/default/containers${path.dirname(url.pathname)}`)) return reply(404);
    if (method === "GET") return reply(blobs.has(url.pathname) ? 200 : 404, blobs.get(url.pathname));
    if (method === "DELETE") return response.writeHead(202).end(() => process.exit());
    if (headers["x-ms-blob-type"] !== "BlockBlob" || !headers["content-length"]) return reply(400);
    blobs.set(url.pathname, body);
    reply(201);
  });
  server.listen(0, labNetwork.gateway, () => process.send?.((server.address() as AddressInfo).port));
  setTimeout(() => process.exit(), LIFETIME_MS);
}

if (require.main === module) serve(process.argv[2]!);
