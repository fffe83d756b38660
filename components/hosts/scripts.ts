import fs from "node:fs";
import path from "node:path";
import { packageRoot } from "../package-files";

const root = path.join(packageRoot, "components/scripts");
const cache = new Map<string, string>();

/**
 * Reads a file under components/scripts without its comment lines and indentation, so that editing a comment runs no
 * step again. So no script may hold a here-document.
 */
export function readScript(name: string): string {
  if (!cache.has(name)) cache.set(name, compact(name));
  return cache.get(name)!;
}

export const joinScripts = (folder: string, parts: string[]): string =>
  parts.map((part) => readScript(`${folder}/${part}.sh`)).join("\n");

/** In the same order on every machine, and without what editors and file managers leave. */
export const listScripts = (folder: string): string[] =>
  fs
    .readdirSync(path.join(root, folder))
    .filter((name) => /^\w[\w-]*\.(sh|jq|toml|service)$/.test(name))
    .sort();

function compact(name: string): string {
  return fs
    .readFileSync(path.join(root, name), "utf8")
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line !== "" && !line.startsWith("#"))
    .join("\n");
}
