// Azure answers a slow request at once, with a URL at which to ask how it goes.
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { parentOf } from "../store";
import { refusalOf, type Reply, type Request } from "./http";

const operations = new Map<string, Promise<object>>();

const overtakings = new EventEmitter().setMaxListeners(0);

/** A write to a VM cancels the operations on it that have not ended. Their work goes on. */
export const overtake = (vmId: string): void => void overtakings.emit(vmId.toLowerCase());

export function accept({ url, method }: Request, work: Promise<unknown>, body?: object): Reply {
  const overtaken = once(overtakings, parentOf(url.pathname).toLowerCase()).then(() => ({
    status: "Canceled",
    error: { code: "OperationPreempted", message: "A more recent operation has overtaken this one." },
  }));
  const name = `/operations/${randomUUID()}`;
  const ended = work.then(
    () => ({ status: "Succeeded" }),
    (error) => ({ status: "Failed", ...refusalOf(error).body }),
  );
  operations.set(name, Promise.race([ended, overtaken]));
  return { status: method === "PUT" ? 201 : 202, headers: { "Azure-AsyncOperation": url.origin + name }, body };
}

/** It holds its answer back for a while, so that no step waits out the SDK's interval. */
export async function progressOf(name: string): Promise<Reply | undefined> {
  const operation = operations.get(name);
  return operation && { body: await Promise.race([operation, sleep(20_000, { status: "InProgress" })]) };
}
