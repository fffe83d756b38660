import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { cacheDir, labFile } from "../paths";
import { withLock } from "./lock";
import { withProgress } from "./progress";

export interface Recipe {
  name: string;
  /** Shown while it is built. */
  activity: string;
  /** Values and files under lab/ that decide the result: a change to any of them gives a new entry. */
  inputs?: unknown;
  files?: string[];
  build(directory: string): Promise<unknown>;
}

/** The folder that a recipe built, now or earlier. It appears whole or not at all. */
export async function cached({ name, activity, inputs, files = [], build }: Recipe): Promise<string> {
  const sources = files.map((file) => readFileSync(labFile(file), "utf8"));
  const fingerprint = createHash("sha256")
    .update(JSON.stringify([inputs, sources]))
    .digest("hex");
  const directory = path.join(cacheDir, `${name}-${fingerprint.slice(0, 8)}`);
  if (existsSync(directory)) return directory;

  await withLock(name, async () => {
    if (existsSync(directory)) return;
    const partial = path.join(cacheDir, `${name}.partial`);
    await fs.rm(partial, { recursive: true, force: true });
    await fs.mkdir(partial, { recursive: true });
    await withProgress(activity, () => build(partial));
    await fs.rename(partial, directory);
  });
  return directory;
}
