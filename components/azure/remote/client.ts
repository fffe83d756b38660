import type { ComputeManagementClient } from "@azure/arm-compute" with { "resolution-mode": "import" };
import { logIn, type LoginSettings } from "./login";

interface Session {
  client: ComputeManagementClient;
  endpoint: string;
}

/** A VM, as the SDK's operations name it. */
export interface Vm {
  client: ComputeManagementClient;
  group: string;
  name: string;
}

/** Azure's own Retry-After takes the place of this. */
export const polling = { updateIntervalInMs: 2000 };

const sessions = new Map<string, Promise<Session>>();

async function open(subscription: string, settings?: LoginSettings): Promise<Session> {
  // The SDK is large, and most runs of the `bulkhead` command never reach Azure.
  const { ComputeManagementClient } = await import("@azure/arm-compute");
  const { credential, endpoint } = await logIn(subscription, settings);
  const options = { endpoint, $host: endpoint, retryOptions: { maxRetries: 8 } };
  return { client: new ComputeManagementClient(credential, subscription, options), endpoint };
}

/** One for each subscription and login, so that all steps share a token. */
function sessionFor(id: string, settings?: LoginSettings): Promise<Session> {
  const subscription = /^\/subscriptions\/([^/]+)\//i.exec(id)?.[1];
  if (!subscription) throw new Error(`${JSON.stringify(id)} is not the id of an Azure resource.`);
  const key = JSON.stringify([subscription, settings]);
  if (!sessions.has(key)) sessions.set(key, open(subscription, settings));
  return sessions.get(key)!;
}

export async function vmWithId(id: string, settings?: LoginSettings): Promise<Vm> {
  const { client } = await sessionFor(id, settings);
  const parts = id.split("/");
  return { client, group: parts[4]!, name: parts.at(-1)! };
}

/** For the two requests that are not about a VM, which are not worth a second SDK. */
export async function azureRest<T>(method: "GET" | "POST", path: string, body?: object): Promise<T> {
  const { createPipelineRequest } = await import("@azure/core-rest-pipeline");
  const { client, endpoint } = await sessionFor(path);
  const request = createPipelineRequest({ method, url: endpoint + path, body: JSON.stringify(body) });
  request.headers.set("Content-Type", "application/json");
  const { status, bodyAsText } = await client.sendRequest(request);
  if (status >= 300) throw new Error(`Azure answered ${method} ${path} with ${status}: ${bodyAsText}`);
  return JSON.parse(bodyAsText!) as T;
}

export const isNotFound = (error: unknown): boolean => (error as { statusCode?: number }).statusCode === 404;
