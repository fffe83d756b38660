import { once } from "node:events";
import { createReadStream } from "node:fs";
import fs from "node:fs/promises";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream/promises";

export interface Served {
  file: string;
  headers?: Record<string, string>;
}

/** Finds what to serve for a decoded URL path, or nothing. */
export type Lookup = (urlPath: string) => Served | undefined | Promise<Served | undefined>;

export interface FileServer {
  url: string;
  stop(): Promise<void>;
}

async function respond(lookup: Lookup, request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
  if (request.method !== "GET" && request.method !== "HEAD") return void response.writeHead(405).end();
  const { pathname } = new URL(request.url ?? "/", "http://mirror");
  const served = await lookup(decodeURIComponent(pathname).replace(/\/+/g, "/"));
  if (!served) return void response.writeHead(404, { "Content-Length": 0 }).end();

  const { size } = await fs.stat(served.file);
  response.writeHead(200, { "Content-Type": "application/octet-stream", "Content-Length": size, ...served.headers });
  if (request.method === "HEAD") response.end();
  else await pipeline(createReadStream(served.file), response);
}

/** A read-only HTTP server on a free port of one address. */
export async function serveFiles(address: string, lookup: Lookup): Promise<FileServer> {
  const server = http.createServer((request, response) => {
    respond(lookup, request, response).catch((error: Error) => {
      if (response.headersSent) response.destroy();
      else response.writeHead(error instanceof URIError ? 400 : 502).end(error.message);
    });
  });
  // apt keeps its connection open while dpkg works.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, address), "listening");
  return {
    url: `http://${address}:${(server.address() as AddressInfo).port}`,
    async stop(): Promise<void> {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
