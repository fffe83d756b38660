// Strips types and nothing more, so that every command can afford a build. `npm run typecheck` checks them.
import { transformFileSync } from "@swc/core";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const outputs = {
  components: "dist/components",
  stacks: "dist/stacks",
  cli: "dist/cli",
  lab: "lab/dist",
  bench: "dist/bench",
  "policy/src": "policy/dist",
  // The command shares these with the pack, and is installed without it.
  "policy/src/rights": "dist/policy/src/rights",
};
const modified = (file) => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isSource = (file) => /(?<!\.d)\.ts$/.test(file) && !file.startsWith(`node_modules${path.sep}`);

for (const [sources, output] of Object.entries(outputs)) {
  const names = fs.readdirSync(path.join(root, sources), { recursive: true });
  for (const name of names.filter(isSource)) {
    const source = path.join(root, sources, name);
    const target = path.join(root, output, name.replace(/ts$/, "js"));
    if (modified(target) > modified(source)) continue;
    const { code } = transformFileSync(source, { configFile: path.join(root, ".swcrc") });
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.writeFileSync(target, code, { mode: code.startsWith("#!") ? 0o755 : 0o644 });
  }
}

// The benchmark imports the lab by its path, so dist/ must mirror the sources there too.
const link = path.join(root, "dist/lab");
if (!fs.lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink()) {
  fs.rmSync(link, { recursive: true, force: true });
  fs.symlinkSync("../lab/dist", link, "junction");
}
