import path from "node:path";
import { labFile } from "../paths";
import { replaceFile } from "./files";

/** The engine starts a plugin by its file name. This puts a module of lab/plugins behind such a name. */
export function writeLauncher(file: string, module: string): void {
  const main = labFile(path.join("dist", "plugins", module));
  replaceFile(file, `#!/usr/bin/env node\nrequire(${JSON.stringify(main)});\n`, 0o755);
}
