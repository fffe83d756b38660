import fs from "node:fs";
import path from "node:path";
import { packageRoot } from "../package-files";

const cache = new Map<string, string>();

/**
 * Reads a file under components/scripts without its comment lines and indentation. Pulumi stores each step twice
 * for each node, and editing a comment must not run a step again. So no script may hold a here-document.
 */
export function readScript(name: string): string {
  if (!cache.has(name)) cache.set(name, compact(name));
  return cache.get(name)!;
}

function compact(name: string): string {
  return fs
    .readFileSync(path.join(packageRoot, "components/scripts", name), "utf8")
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line !== "" && !line.startsWith("#"))
    .join("\n");
}
