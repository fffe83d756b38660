import fs from "node:fs";
import path from "node:path";
import { packageRoot } from "../components/package-files";

/** The packages that the command uses if they are there, by their folder in a checkout. */
const companions = { lab: "bulkhead-lab", policy: "bulkhead-policy" };

type Companion = keyof typeof companions;

/** The package's folder: this checkout's workspace, else what `project` has installed, else what is beside Bulkhead. */
export function findCompanion(workspace: Companion, project = "."): string | undefined {
  const inCheckout = path.join(packageRoot, workspace);
  if (fs.existsSync(path.join(inCheckout, "package.json"))) return inCheckout;
  try {
    const paths = [path.resolve(project), packageRoot];
    return path.dirname(require.resolve(`${companions[workspace]}/package.json`, { paths }));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "MODULE_NOT_FOUND") return undefined;
    throw error;
  }
}

export function howToInstall(workspace: Companion): string {
  return (
    `The package ${companions[workspace]} is not installed. Run \`npm run build && npm pack --workspace ${workspace}\` ` +
    "in a checkout of Bulkhead, and `npm install --save-dev` that tarball in this project."
  );
}
