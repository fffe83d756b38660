import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { lockFile } from "../../setup/lock";
import { AzureError, azureDir } from "./store";

const UPDATE_MS = 700;

/** A change to a part of a network resource keeps the whole in the state Updating for a while, and Azure takes no other. */
export async function whileUpdating(id: string): Promise<void> {
  const lock = await lockFile(path.join(azureDir, "updating", path.basename(id)), { wait: false });
  if (lock === undefined) {
    throw new AzureError("Too Many Requests", "RetryableError", `${id} is in the state Updating.`);
  }
  await sleep(UPDATE_MS);
  fs.closeSync(lock);
}
