import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

/** Writes by renaming, and only on a change, because another run may be reading or executing the file. */
export function replaceFile(file: string, text: string, mode = 0o644): void {
  if (fs.existsSync(file) && fs.readFileSync(file, "utf8") === text) return;
  fs.renameSync(writeDraft(file, text, mode), file);
}

/** Of two runs that race to make the file, the first wins and the second keeps what it finds. */
export function createFileOnce(file: string, text: string, mode: number): void {
  if (fs.existsSync(file)) return;
  const draft = writeDraft(file, text, mode);
  keepExisting(() => fs.linkSync(draft, file));
  fs.rmSync(draft);
}

export function createSymlinkOnce(file: string, target: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  keepExisting(() => fs.symlinkSync(target, file));
}

export function keepExisting(create: () => void): void {
  try {
    create();
  } catch (error) {
    if (!["EEXIST", "ENOTEMPTY"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}

export function isExecutable(file: string): boolean {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  return stats !== undefined && stats.isFile() && (stats.mode & 0o111) !== 0;
}

export function findOnPath(name: string): string[] {
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter(Boolean);
  return folders
    .map((folder) => path.resolve(folder, name))
    .filter((file) => fs.existsSync(file) && isExecutable(file))
    .map((file) => fs.realpathSync(file));
}

function writeDraft(file: string, text: string, mode: number): string {
  const draft = `${file}.${randomUUID()}`;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(draft, text, { mode });
  return draft;
}
