// Azure answers a slow request at once, with a URL at which to ask how it goes.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { refusalOf, type Reply, type Request } from "./http";

const operations = new Map<string, Promise<object>>();

export function accept({ url, method }: Request, work: Promise<unknown>, body?: object): Reply {
  const name = `/operations/${randomUUID()}`;
  operations.set(
    name,
    work.then(
      () => ({ status: "Succeeded" }),
      (error) => ({ status: "Failed", ...refusalOf(error).body }),
    ),
  );
  return { status: method === "PUT" ? 201 : 202, headers: { "Azure-AsyncOperation": url.origin + name }, body };
}

/** It holds its answer back for a while, so that no step waits out the SDK's interval. */
export async function progressOf(name: string): Promise<Reply | undefined> {
  const operation = operations.get(name);
  return operation && { body: await Promise.race([operation, sleep(20_000, { status: "InProgress" })]) };
}
