import type { ClientRequest, IncomingMessage } from "node:http";
import https from "node:https";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { signIn } from "./credentials";
import type { Context } from "./kubeconfig";

const MOST_TRIES = 4;

/** The status is 0 when nothing answered. No body is kept, since a proxy's may echo the request's headers. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message = `HTTP ${status}`,
  ) {
    super(message);
  }
}

/** All that an audit may do. A review is a question, and the API server stores none. */
export interface Api {
  get<T>(path: string, accept?: string): Promise<T>;
  review<T>(kind: keyof typeof reviewGroups, spec?: object): Promise<T>;
}

const reviewGroups = { SubjectAccessReview: "authorization.k8s.io", SelfSubjectReview: "authentication.k8s.io" };

interface Reply {
  status: number;
  retryAfter: number;
  text: string;
}

async function send(url: string, options: https.RequestOptions, seconds: number, body?: string): Promise<Reply> {
  const signal = AbortSignal.timeout(seconds * 1000);
  let request: ClientRequest | undefined;
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      // A proxy that never answers holds the request back from the signal.
      signal.addEventListener("abort", reject);
      request = https.request(url, { ...options, signal }, resolve);
      request.on("error", reject).end(body);
    });
    const { statusCode = 0, headers } = response;
    const bytes = await buffer(response);
    const text = (headers["content-encoding"] === "gzip" ? gunzipSync(bytes) : bytes).toString();
    return { status: statusCode, retryAfter: Math.min(Number(headers["retry-after"]) || 1, 10), text };
  } catch (error) {
    const { code = "no answer" } = error as NodeJS.ErrnoException;
    // A balancer may close an idle connection just as it is used again.
    if (request?.reusedSocket && code === "ECONNRESET") return send(url, options, seconds, body);
    throw new ApiError(0, signal.aborted ? `no answer within ${seconds} s` : code);
  }
}

/** Each request may take `seconds`. */
export async function openApi(context: Context, seconds: number): Promise<Api> {
  const server = context.cluster.server.replace(/\/+$/, "");
  let session = Promise.resolve(await signIn(context, seconds));
  let isProven = false;

  async function call<T>(path: string, accept: string, body?: string): Promise<T> {
    for (let tries = 1; ; tries++) {
      const used = session;
      const options = await used;
      // The question is whose credential this is, whomever the kubeconfig has it act as.
      const own = Object.entries(options.headers ?? {}).filter(
        ([name]) => !(path.endsWith("/selfsubjectreviews") && name.startsWith("Impersonate-")),
      );
      const headers = {
        ...Object.fromEntries(own),
        Accept: accept,
        "Accept-Encoding": "gzip",
        "Content-Type": "application/json",
        "User-Agent": "bulkhead-audit",
      };
      const method = body === undefined ? "GET" : "POST";
      const { status, retryAfter, text } = await send(server + path, { ...options, method, headers }, seconds, body);
      if (status >= 200 && status < 300) {
        isProven = true;
        return parse<T>(text);
      }
      // A plugin's credential may end in mid-audit. Through the proxy to a kubelet, the 401 is the kubelet's.
      const hasLapsed = status === 401 && isProven && context.user.exec && tries === 1 && !path.includes("/proxy/");
      if (hasLapsed && session === used) session = signIn(context, seconds);
      if (status === 429 && tries < MOST_TRIES) await sleep(retryAfter * 1000);
      else if (!hasLapsed) throw new ApiError(status);
    }
  }

  return {
    get: (path, accept = "application/json") => call(path, accept),
    review(kind, spec) {
      const apiVersion = `${reviewGroups[kind]}/v1`;
      const path = `/apis/${apiVersion}/${kind.toLowerCase()}s`;
      return call(path, "application/json", JSON.stringify({ apiVersion, kind, spec }));
    },
  };
}

function parse<T>(text: string): T {
  try {
    return JSON.parse(text) as T;
  } catch {
    throw new ApiError(0, "the answer is not JSON");
  }
}
