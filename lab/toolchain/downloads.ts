import execa from "execa";
import fs from "node:fs";
import path from "node:path";
import { replaceFile } from "./files";
import { toolchainDir } from "./paths";

const retryAfterMs = 24 * 60 * 60_000;

/** Whether the download worked. A failure is remembered for a day, so that offline runs do not wait for it again. */
export async function tryDownload(name: string, site: string, download: () => Promise<unknown>): Promise<boolean> {
  const failure = path.join(toolchainDir, "failed-downloads", name);
  const failedAt = fs.statSync(failure, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Date.now() - failedAt < retryAfterMs) return false;
  try {
    // The installers retry for minutes where packets are dropped.
    await execa("curl", ["--silent", "--show-error", "--fail", "--head", "--max-time", "5", site]);
    console.error(`Downloading ${name}`);
    await download();
    return true;
  } catch (error) {
    replaceFile(failure, `${new Date().toISOString()} ${String(error)}\n`);
    return false;
  }
}
