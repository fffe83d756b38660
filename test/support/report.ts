import execa from "execa";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { packageRoot } from "../../components/package-files";

export const idleCluster = path.join(__dirname, "programs/idle-cluster.cjs");

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "bulkhead-report-"));
afterAll(() => fs.rmSync(folder, { recursive: true }));

/** A file in the folder where `report` runs. */
export const at = (name: string) => path.join(folder, name);

/** Runs `bulkhead report` as a user would. */
export async function report(...args: string[]) {
  const files = ["--markdown", "out/report.md", "--sarif", "out/report.sarif"];
  fs.rmSync(at("out"), { recursive: true, force: true });
  const main = path.join(packageRoot, "dist/cli/main.js");
  const { exitCode, stdout, stderr } = await execa("node", [main, "report", ...files, ...args], {
    cwd: folder,
    reject: false,
  });
  if (!fs.existsSync(at("out"))) throw new Error(stderr);
  const [markdown, sarif] = ["md", "sarif"].map((type) => fs.readFileSync(at(`out/report.${type}`), "utf8"));
  expect(markdown.trim()).toBe(stdout);
  expect(markdown + sarif).not.toContain("PRIVATE KEY");
  const section = (title: string) => markdown.split(`### ${title}\n\n`)[1]?.split("\n\n")[0].trim().split("\n") ?? [];
  return { exitCode, markdown, section, sarif: JSON.parse(sarif).runs[0] };
}
