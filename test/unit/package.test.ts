import execa from "execa";
import fs from "node:fs";
import { isBuiltin } from "node:module";
import os from "node:os";
import path from "node:path";
import { packageRoot } from "../../components/package-files";
import { sshKeyPair } from "../support/ssh-key-pair";

const run = async (program, ...args) => (await execa(program, args, { cwd: packageRoot })).stdout;
const tracked = async (...patterns: string[]) => (await run("git", "ls-files", ...patterns)).split("\n");
const manifestOf = (workspace: string) => require(path.join(packageRoot, workspace, "package.json"));
const packed: Record<string, string[]> = {};

/** The packages that a workspace's published code loads. */
function loadedBy(workspace: string) {
  const code = packed[workspace]
    .filter((file) => file.endsWith(".js"))
    .map((file) => fs.readFileSync(path.join(packageRoot, workspace, file), "utf8"));
  const names = [...code.join("\n").matchAll(/\brequire\("((?:@[\w-]+\/)?\w[^/"]*)/g)].map(([, name]) => name);
  // `init` writes a program that loads the package itself.
  return [...new Set(names)].filter((name) => !isBuiltin(name) && name !== manifestOf(workspace).name).sort();
}

beforeAll(async () => {
  for (const workspace of [".", "lab"]) {
    const [{ files }] = JSON.parse(
      await run("npm", "pack", "--dry-run", "--json", "--ignore-scripts", `./${workspace}`),
    );
    packed[workspace] = files.map(({ path }) => path);
  }
});

test("the package holds every file that the compiled code reads, the docs and the examples", async () => {
  const assets = [...(await tracked("components", "cli", "docs", ":!*.ts")), ...(await tracked("examples/*.ts"))];
  expect(assets).toEqual(expect.arrayContaining(["docs/runbook.md", "examples/own-ca.ts"]));
  expect(assets.filter((file) => !packed["."].includes(file))).toEqual([]);
});

test("it holds nothing of the lab", () => {
  expect(packed["."].filter((file) => /(^|\/)(lab|plugins|bench)\//.test(file))).toEqual([]);
});

test("the lab's package holds every file that its code reads", async () => {
  const assets = (await tracked("lab", ":!*.ts", ":!lab/tsconfig.json")).map((file) => path.relative("lab", file));
  expect(assets).toContain("hosts/init.sh");
  expect([...assets, "index.d.ts"].filter((file) => !packed.lab.includes(file))).toEqual([]);
});

test.each([".", "lab"])("the package in %s depends on what it loads, and on nothing else", (workspace) => {
  const { dependencies, peerDependencies } = manifestOf(workspace);
  expect(loadedBy(workspace)).toEqual(Object.keys({ ...dependencies, ...peerDependencies }).sort());
});

describe("installed in a project", () => {
  let project: string;
  const node = (args: string[], env = {}) =>
    execa("node", args, {
      cwd: project,
      env: { HOME: path.join(project, "home"), BULKHEAD_LAB_DIR: undefined, NODE_PATH: undefined, ...env },
      reject: false,
    });
  const bulkhead = (...args: string[]) => node(["node_modules/bulkhead/dist/cli/main.js", ...args]);

  /** Copies what the tarball would hold, and links this checkout's copies of its dependencies. */
  function install(workspace: string) {
    const modules = path.join(project, "node_modules");
    for (const file of packed[workspace])
      fs.cpSync(path.join(packageRoot, workspace, file), path.join(modules, manifestOf(workspace).name, file));
    for (const name of loadedBy(workspace).filter((name) => !fs.existsSync(path.join(modules, name)))) {
      fs.mkdirSync(path.dirname(path.join(modules, name)), { recursive: true });
      fs.symlinkSync(path.join(packageRoot, "node_modules", name), path.join(modules, name));
    }
  }

  beforeAll(() => {
    project = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "bulkhead-installed-")));
    fs.writeFileSync(path.join(project, "Pulumi.yaml"), "name: mine\nruntime: nodejs\n");
    install(".");
  });
  afterAll(() => fs.rmSync(project, { recursive: true }));

  test.each([
    ["lab up cp1 --bare", "bulkhead-lab"],
    ["lab --help", "bulkhead-lab"],
    ["report --stack prod", "bulkhead-policy"],
  ])("alone, `%s` says how to get %s", async (command, name) => {
    expect(await bulkhead(...command.split(" "))).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(`${name} is not installed.*npm pack`),
    });
  });

  test("`blast-radius` loads without the pack, whose rights it shares", async () => {
    expect((await bulkhead("blast-radius", "--help")).stdout).toContain("--mermaid");
    expect(packed["."].filter((file) => /policy\/(?!src\/rights\/)/.test(file))).toEqual([]);
  });

  // Pulumi stores a checkout's modules by value, but only names those under node_modules.
  test("the dynamic providers load from the state", async () => {
    fs.copyFileSync(path.join(__dirname, "../support/programs/stored-providers.cjs"), path.join(project, "index.cjs"));
    const { exitCode, stdout, stderr } = await node(["index.cjs", sshKeyPair().publicKey]);
    if (exitCode !== 0) throw new Error(stderr);
    expect(Number(stdout.split("\n").at(-1))).toBeGreaterThanOrEqual(2);
  });

  describe("with the lab", () => {
    const stateDir = ["-p", 'require("./node_modules/bulkhead-lab/dist/paths").stateDir'];
    beforeAll(() => install("lab"));

    test("`lab` has its commands, and a program can import its settings", async () => {
      expect((await bulkhead("lab", "--help")).stdout).toContain("boot hosts");
      const { stdout } = await node(["-p", 'require("bulkhead-lab").labClusterSettings().nodeSubnet']);
      expect(stdout).toBe("10.213.0.0/24");
    });

    test("its state is in the home folder, or where BULKHEAD_LAB_DIR says", async () => {
      expect((await node(stateDir)).stdout).toBe(path.join(project, "home/.bulkhead"));
      expect((await node(stateDir, { BULKHEAD_LAB_DIR: "/srv/lab/" })).stdout).toBe("/srv/lab");
      expect((await node(stateDir, { BULKHEAD_LAB_DIR: "lab" })).stderr).toContain("must be an absolute path");
    });
  });
});
