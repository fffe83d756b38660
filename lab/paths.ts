import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

/** The same folder whether this code runs from source, from dist/ or from someone's node_modules. */
const labRoot = path.dirname(require.resolve("bulkhead-lab/package.json"));

function enclosingCheckout(): string | undefined {
  const manifest = path.join(labRoot, "..", "package.json");
  if (!fs.existsSync(manifest)) return undefined;
  const { name } = JSON.parse(fs.readFileSync(manifest, "utf8")) as { name?: string };
  return name === "bulkhead" ? path.dirname(manifest) : undefined;
}

const checkout = enclosingCheckout();

function findStateDir(): string {
  const chosen = process.env.BULKHEAD_LAB_DIR;
  // npm empties node_modules at will, and a machine has one lab, so an installed lab keeps its state in the home folder.
  if (!chosen) return path.join(checkout ?? os.homedir(), ".bulkhead");
  // The lab's processes run in several folders, and must agree.
  if (!path.isAbsolute(chosen)) throw new Error(`BULKHEAD_LAB_DIR must be an absolute path, not ${chosen}.`);
  return path.resolve(chosen);
}

export const stateDir: string = findStateDir();
export const cacheDir: string = path.join(stateDir, "cache");
export const hostsDir: string = path.join(stateDir, "hosts");

/** Marks the links and cgroups of this lab, so that it never removes another's. */
export const labId: string = createHash("sha256").update(stateDir).digest("hex").slice(0, 6);

/** A file of the lab's package: a script or template, which the build leaves in place, or compiled code under dist/. */
export function labFile(name: string): string {
  return path.join(labRoot, name);
}

/** A file of the `bulkhead` package: this checkout, or the copy that is installed beside the lab. */
export function bulkheadFile(name: string): string {
  return path.join(checkout ?? path.dirname(require.resolve("bulkhead/package.json")), name);
}
