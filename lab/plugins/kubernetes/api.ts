import { HttpsProxyAgent } from "https-proxy-agent";
import { once } from "node:events";
import type http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { checkServerIdentity } from "node:tls";
import { SocksProxyAgent } from "socks-proxy-agent";
import { requireLabAddress, type Properties } from "../framework";
import type { Kubeconfig } from "./kubeconfig";

const timeoutMs = 32_000;

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function isNotFound(error: unknown): boolean {
  return error instanceof ApiError && error.status === 404;
}

export class Api {
  private readonly server: string;
  private readonly options: https.RequestOptions;

  constructor({ cluster, user }: Kubeconfig) {
    const proxy = cluster["proxy-url"];
    requireLabAddress(hostOf(cluster.server));
    if (proxy) requireLabAddress(hostOf(proxy));
    const serverName = cluster["tls-server-name"] ?? hostOf(cluster.server);
    const decoded = (data?: string): Buffer | undefined => (data ? Buffer.from(data, "base64") : undefined);
    this.server = cluster.server.replace(/\/$/, "");
    this.options = {
      agent: agentFor(proxy),
      ca: decoded(cluster["certificate-authority-data"]),
      servername: cluster["tls-server-name"],
      // Through a proxy, Node would otherwise hold the certificate of an IP address against "localhost".
      checkServerIdentity: (_, certificate) => checkServerIdentity(serverName, certificate),
      cert: decoded(user["client-certificate-data"]),
      key: decoded(user["client-key-data"]),
      headers: user.token ? { authorization: `Bearer ${user.token}` } : {},
    };
  }

  /** Undefined when there is no such object. */
  async find(path: string): Promise<Properties | undefined> {
    return this.request("GET", path).catch((error: unknown) => (isNotFound(error) ? undefined : Promise.reject(error)));
  }

  apply(
    path: string,
    object: object,
    options: { manager: string; force: boolean; dryRun: boolean },
  ): Promise<Properties> {
    const query = new URLSearchParams({
      fieldManager: options.manager,
      fieldValidation: "Strict",
      force: String(options.force),
      ...(options.dryRun && { dryRun: "All" }),
    });
    return this.request("PATCH", `${path}?${query}`, object);
  }

  async request(method: string, path: string, body?: object): Promise<Properties> {
    const signal = AbortSignal.timeout(timeoutMs);
    const request = https.request(this.server + path, { ...this.options, method, signal });
    if (body) request.setHeader("content-type", "application/apply-patch+yaml");
    const [response] = (await once(request.end(body && JSON.stringify(body)), "response")) as [http.IncomingMessage];
    const answer = await text(response);
    const status = response.statusCode ?? 0;
    if (status < 300) return JSON.parse(answer) as Properties;
    const isStatus = response.headers["content-type"] === "application/json";
    throw new ApiError(status, isStatus ? (JSON.parse(answer) as { message: string }).message : `${status} ${answer}`);
  }
}

function hostOf(url: string): string {
  return new URL(url).hostname.replace(/^\[|\]$/g, "");
}

function agentFor(proxy: string | undefined): http.Agent {
  if (!proxy) return new https.Agent({ keepAlive: true });
  return proxy.startsWith("socks") ? new SocksProxyAgent(proxy) : new HttpsProxyAgent(proxy);
}
