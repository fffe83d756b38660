import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { cacheDir } from "../paths";
import { withLock } from "./lock";
import { run } from "./run";

/** curl, unlike Node's fetch, honours the user's proxy variables. */
export const curl: string[] = ["curl", "--silent", "--show-error", "--location", "--retry", "3"];

export async function sha256OfFile(file: string): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(file), hash);
  return hash.digest("hex");
}

/** Downloads a release and holds it against the checksum that its makers publish beside it. */
export async function downloadChecked(url: string, file: string): Promise<void> {
  const [published] = await Promise.all([
    run([...curl, "--fail", `${url}.sha256`]),
    run([...curl, "--fail", "--output", file, url]),
  ]);
  const expected = published.trim().split(/\s/)[0]?.toLowerCase();
  const actual = await sha256OfFile(file);
  if (actual === expected) return;
  await fs.rm(file);
  throw new Error(`${url} has the SHA-256 ${actual}, but its makers publish ${expected}.`);
}

/** Unpacks conda-forge packages, without their dependencies, so that their programs are in `prefix`/bin. */
export async function condaInstall(prefix: string, packages: string[]): Promise<void> {
  const root = path.join(cacheDir, "micromamba");
  const flags = ["--yes", "--no-deps", "--override-channels", "--channel=conda-forge"];
  const settings = path.join(os.homedir(), ".condarc");
  const env = {
    MAMBA_ROOT_PREFIX: root,
    CONDA_PKGS_DIRS: path.join(root, "pkgs"),
    XDG_CACHE_HOME: root,
    // A home of its own, or micromamba lists the prefix in the user's ~/.conda. Their settings still apply.
    HOME: root,
    CONDARC: process.env.CONDARC ?? (existsSync(settings) ? settings : undefined),
  };
  await fs.mkdir(root, { recursive: true });
  await withLock("micromamba", () => run(["micromamba", "create", ...flags, "--prefix", prefix, ...packages], { env }));
}
