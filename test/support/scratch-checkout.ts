import fs from "node:fs";
import path from "node:path";
import { packageRoot } from "../../components/package-files";

/** Makes `folder` a built checkout with a lab of its own, which shares only this one's node_modules. */
export function copyCheckout(folder: string) {
  for (const name of ["package.json", "dist", "lab"]) {
    // dist/lab is a link, which must lead to the copy's lab.
    fs.cpSync(path.join(packageRoot, name), path.join(folder, name), { recursive: true, verbatimSymlinks: true });
  }
  fs.symlinkSync(path.join(packageRoot, "node_modules"), path.join(folder, "node_modules"));
}
