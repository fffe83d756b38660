import http from "node:http";
import { text } from "node:stream/consumers";
import { z } from "zod";
import type { Properties } from "../../framework";
import { AzureError } from "../store";

export type Body = Properties & { properties?: Properties };

export interface Request {
  method: string;
  url: URL;
  headers: http.IncomingHttpHeaders;
  body: Body;
  /** The address that it came from. */
  source: string;
}

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body?: object;
}

export const notImplemented = ({ method, url }: Request): AzureError =>
  new AzureError("Bad Request", "NotImplemented", `The stand-in does not implement ${method} ${url.pathname}.`);

export function refusalOf(thrown: unknown): Reply & { body: { error: object } } {
  const message = thrown instanceof z.ZodError ? z.prettifyError(thrown) : String(thrown);
  const { status, code, detail } =
    thrown instanceof AzureError ? thrown : new AzureError("Bad Request", "NotImplemented", message);
  const number = Object.keys(http.STATUS_CODES).find((key) => http.STATUS_CODES[key] === status);
  return { status: Number(number), body: { error: { code, message: detail } } };
}

export function listenerFor(answer: (request: Request) => Promise<Reply>): http.RequestListener {
  async function read(incoming: http.IncomingMessage): Promise<Request> {
    const { method = "", headers, socket } = incoming;
    const url = new URL(incoming.url ?? "", `https://${headers.host}`);
    return {
      method,
      url,
      headers,
      body: JSON.parse((await text(incoming)) || "{}"),
      source: socket.remoteAddress ?? "",
    };
  }
  return async (incoming, response) => {
    const { status = 200, headers, body } = await read(incoming).then(answer).catch(refusalOf);
    if (status >= 400) console.error(incoming.method, incoming.url, JSON.stringify(body));
    response.writeHead(status, { "Content-Type": "application/json", ...headers }).end(JSON.stringify(body));
  };
}
