import fs from "node:fs";
import path from "node:path";

/** Writes a report to the file that an option names, if it names one. */
export function writeOutput(file: string | undefined, text: string): void {
  if (file === undefined) return;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}
