import { createHash } from "node:crypto";
import path from "node:path";
import { packageRoot } from "../components/package-files";

export const stateDir: string = path.join(packageRoot, ".bulkhead");
export const cacheDir: string = path.join(stateDir, "cache");
export const hostsDir: string = path.join(stateDir, "hosts");

/** Marks the links and cgroups of this checkout, so that it never removes another's. */
export const labId: string = createHash("sha256").update(stateDir).digest("hex").slice(0, 6);

/** A script or template under lab/, which the build leaves in place. */
export function labFile(name: string): string {
  return path.join(packageRoot, "lab", name);
}
