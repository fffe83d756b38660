import execa from "execa";
import { packageRoot } from "../../components/package-files";

test("the package holds every file that the compiled code reads", async () => {
  const run = async (program, ...args) => (await execa(program, args, { cwd: packageRoot })).stdout;
  const [{ files }] = JSON.parse(await run("npm", "pack", "--dry-run", "--json", "--ignore-scripts"));
  const packed = new Set(files.map(({ path }) => path));
  const assets = (await run("git", "ls-files", "components", "cli", "lab", ":!*.ts")).split("\n");
  expect(assets).toContain("components/scripts/run-step.sh");
  expect(assets.filter((file) => !packed.has(file))).toEqual([]);
});
