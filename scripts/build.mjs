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
  lab: "dist/lab",
  bench: "dist/bench",
  "policy/src": "policy/dist",
};
const modified = (file) => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

for (const [sources, output] of Object.entries(outputs)) {
  const names = fs.readdirSync(path.join(root, sources), { recursive: true });
  for (const name of names.filter((file) => /(?<!\.d)\.ts$/.test(file))) {
    const source = path.join(root, sources, name);
    const target = path.join(root, output, name.replace(/ts$/, "js"));
    if (modified(target) > modified(source)) continue;
    const { code } = transformFileSync(source, { configFile: path.join(root, ".swcrc") });
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.writeFileSync(target, code, { mode: code.startsWith("#!") ? 0o755 : 0o644 });
  }
}
