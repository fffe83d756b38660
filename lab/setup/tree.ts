import fs from "node:fs/promises";
import path from "node:path";

/** Files by their absolute path in a root file system, with no regard to the caller's umask. */
export type Tree = Record<string, Entry>;
export type Entry =
  | { copy: string }
  | { link: string }
  | { text: string; mode?: number; owner?: number }
  | { folder: number; owner?: number };

async function makeFolder(folder: string): Promise<void> {
  if (await fs.stat(folder).catch(() => undefined)) return;
  await makeFolder(path.dirname(folder));
  await fs.mkdir(folder);
  await fs.chmod(folder, 0o755);
}

export async function writeTree(root: string, tree: Tree): Promise<void> {
  for (const [name, entry] of Object.entries(tree)) {
    const target = path.join(root, name);
    await makeFolder(path.dirname(target));
    if ("copy" in entry) await fs.cp(entry.copy, target, { recursive: true, verbatimSymlinks: true });
    else if ("link" in entry) await fs.symlink(entry.link, target);
    else {
      await ("text" in entry ? fs.writeFile(target, entry.text) : makeFolder(target));
      await fs.chmod(target, "text" in entry ? (entry.mode ?? 0o644) : entry.folder);
      if (entry.owner) await fs.chown(target, entry.owner, entry.owner);
    }
  }
}
