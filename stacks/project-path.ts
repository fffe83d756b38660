import os from "node:os";
import path from "node:path";

export function projectPath(file: string, projectFolder: string): string {
  return file.startsWith("~/") ? path.join(os.homedir(), file.slice(2)) : path.resolve(projectFolder, file);
}

export function unreadable(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  return code ? `It cannot be read (${code}). Give a file's path from the folder of Pulumi.yaml.` : message;
}
