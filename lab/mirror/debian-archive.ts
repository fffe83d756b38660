import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { curl } from "../setup/download";
import { run } from "../setup/run";
import { debianParts } from "../systems/debian";
import type { Lookup, Served } from "./server";

/** Nothing but the archive's own files, since this is the hosts' only window on the outside. */
const archivePath = /^\/(dists|pool)(\/\w[\w.+~-]*)+$/;
const neverChanges = /^\/pool\/|\/by-hash\//;

/** The mirror that the lab's own Debian came from. */
export async function debianUpstream(): Promise<string> {
  const sources = await fs.readFile(path.join(await debianParts(), "etc/apt/sources.list"), "utf8");
  return /https?:\/\/\S+/.exec(sources)![0];
}

async function download(url: string, file: string): Promise<Served | undefined> {
  const draft = `${file}.${randomUUID()}`;
  await fs.mkdir(path.dirname(file), { recursive: true });
  try {
    const status = await run([...curl, "--write-out", "%{http_code}", "--output", draft, url]);
    if (status === "404") return undefined;
    if (status !== "200") throw new Error(`${url} answered ${status}.`);
    await fs.rename(draft, file);
    return { file };
  } finally {
    await fs.rm(draft, { force: true });
  }
}

/** Passes a Debian archive through unchanged, signatures included, and keeps its packages in `folder`. */
export function debianArchive(upstream: string, folder: string): Lookup {
  // Hosts ask for the same files at the same moment.
  const downloads = new Map<string, Promise<Served | undefined>>();
  return (urlPath) => {
    if (!archivePath.test(urlPath)) return undefined;
    const file = path.join(folder, urlPath);
    if (neverChanges.test(urlPath) && existsSync(file)) return { file };
    if (!downloads.has(file)) {
      downloads.set(
        file,
        download(upstream + urlPath, file).finally(() => downloads.delete(file)),
      );
    }
    return downloads.get(file);
  };
}
