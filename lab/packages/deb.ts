import { readFileSync } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { labFile } from "../paths";
import { architecture } from "../setup/machine";
import { run } from "../setup/run";
import { type Tree, writeTree } from "../setup/tree";

export interface DebianPackage {
  name: string;
  version: string;
  description: string;
  depends?: string;
  /** The packages whose place it takes. */
  supersedes?: string;
  files: Tree;
}

/** A unit, script or config file under lab/packages. */
export function packageText(file: string): string {
  return readFileSync(labFile(`packages/${file}`), "utf8");
}

export async function buildPackage(
  directory: string,
  { name, version, description, depends, supersedes, files }: DebianPackage,
): Promise<void> {
  const control = [
    `Package: ${name}`,
    `Version: ${version}-1.1`,
    `Architecture: ${architecture}`,
    "Maintainer: Bulkhead lab <root@lab.test>",
    ...(depends ? [`Depends: ${depends}`] : []),
    ...(supersedes ? ["Provides", "Conflicts", "Replaces"].map((field) => `${field}: ${supersedes}`) : []),
    `Description: ${description}`,
  ];
  const root = path.join(directory, name);
  await writeTree(root, { ...files, "/DEBIAN/control": { text: `${control.join("\n")}\n` } });
  // They only ever cross the bridge, where compression would cost more than it saves.
  await run(["dpkg-deb", "-Znone", "--root-owner-group", "--build", root, directory]);
  await fs.rm(root, { recursive: true });
}
