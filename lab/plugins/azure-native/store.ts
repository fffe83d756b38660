import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { z } from "zod";
import { stateDir } from "../../paths";
import { replaceFile } from "../../toolchain/files";
import type { Properties } from "../framework";
import type * as inputs from "./inputs";

export type Kind = keyof typeof inputs;

/** A resource as the stand-in for Azure has it. The provider and `az` are separate processes, so each is a file. */
export interface Entry<K extends Kind = Kind> {
  id: string;
  kind: K;
  inputs: z.output<(typeof inputs)[K]>;
  /** What Azure adds and returns. */
  outputs: Properties;
  /** What Azure knows and does not return. */
  hidden: Properties;
}

export const azureDir: string = path.join(stateDir, "azure-stand-in");
const resourcesDir = path.join(azureDir, "resources");

const fileOf = (id: string): string =>
  path.join(resourcesDir, `${createHash("sha256").update(id.toLowerCase()).digest("hex")}.json`);

function load(file: string): Entry | undefined {
  try {
    return JSON.parse(fs.readFileSync(file, "utf8")) as Entry;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

export const find = <K extends Kind = Kind>(id: string): Entry<K> | undefined =>
  load(fileOf(id)) as Entry<K> | undefined;
export const save = (entry: Entry): void => replaceFile(fileOf(entry.id), JSON.stringify(entry), 0o600);
export const drop = (id: string): void => fs.rmSync(fileOf(id), { force: true });

export function everything(): Entry[] {
  const files = fs.existsSync(resourcesDir) ? fs.readdirSync(resourcesDir) : [];
  return files.filter((file) => file.endsWith(".json")).flatMap((file) => load(path.join(resourcesDir, file)) ?? []);
}

/** The resources of one kind, or those of them that lie under the id `parent`. */
export const all = <K extends Kind>(kind: K, parent = ""): Entry<K>[] =>
  everything().filter((entry): entry is Entry<K> => entry.kind === kind && entry.id.startsWith(`${parent}/`));

export const parentOf = (id: string): string => id.replace(/(\/providers\/[^/]+)?\/[^/]+\/[^/]+$/, "");

export class AzureError extends Error {
  constructor(
    readonly status: "Bad Request" | "Unauthorized" | "Forbidden" | "Not Found" | "Conflict" | "Too Many Requests",
    readonly code: string,
    readonly detail: string,
  ) {
    super(`Code="${code}" Message="${detail}"`);
  }
}

export function get<K extends Kind = Kind>(id: string): Entry<K> {
  const entry = find<K>(id);
  if (entry) return entry;
  throw new AzureError("Not Found", "ResourceNotFound", `The resource ${id} was not found.`);
}
