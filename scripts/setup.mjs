// Runs before every npm command, on a fresh clone too, so it imports nothing that needs installing.
import { execSync } from "node:child_process";
import fs from "node:fs";

const modified = (file) => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  console.error("Installing npm packages");
  // The providers' install scripts download plugins; the toolchain does that itself, when it needs them.
  execSync("npm ci --ignore-scripts --include=dev --loglevel=error", { stdio: ["ignore", 2, 2] });
}
await import("./build.mjs");
