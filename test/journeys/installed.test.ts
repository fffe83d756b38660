import execa from "execa";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { packageRoot } from "../../components/package-files";
import { bootHosts, execOnHost, powerOff, removeHosts } from "../../lab";
import { stateDir } from "../../lab/paths";
import { pulumiToolchain } from "../../lab/pulumi";
import { labEnv } from "../../lab/toolchain";
import { describeInLab, eventually } from "../support/cluster";

const [cp1, cp2, worker1] = ["installed-cp1", "installed-cp2", "installed-worker1"];
const controlPlane = (name: string, more = {}) => ({ name, role: "control-plane", ...more });

describeInLab("the library in a project of someone else's", () => {
  let folder: string;
  let project: string;
  let env: NodeJS.ProcessEnv;
  let hosts;

  const run = (program: string, ...args: string[]) => execa(program, args, { cwd: project, env });
  const bulkhead = (...args: string[]) => run("node_modules/.bin/bulkhead", ...args);
  const declare = (...nodes: object[]) => run("pulumi", "config", "set", "--plaintext", "nodes", JSON.stringify(nodes));
  const kubectlOn = (host: string, ...args: string[]) =>
    execOnHost(host, ["kubectl", "--kubeconfig", "/etc/kubernetes/admin.conf", ...args]);

  async function pack(...args: string[]) {
    const { stdout } = await execa("npm", ["pack", "--pack-destination", folder, ...args], { cwd: packageRoot });
    return path.join(folder, stdout.split("\n").at(-1)!);
  }

  async function installAndCompile(...packages: string[]) {
    await execa("npm", ["install", "--no-audit", "--prefer-offline", ...packages], { cwd: project });
    await run("npx", "tsc", "--strict", "--skipLibCheck", "--module", "node16", "--target", "es2022", "index.ts");
  }

  beforeAll(async () => {
    folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "bulkhead-consumer-")));
    project = path.join(folder, "project");
    // The installed lab is to find this checkout's hosts, since a machine has one lab.
    env = { ...labEnv(await pulumiToolchain()), BULKHEAD_LAB_DIR: stateDir };
    const write = (file: string, text: string) => fs.writeFileSync(path.join(project, file), text);
    fs.mkdirSync(project);
    write("package.json", "{}");
    write("Pulumi.yaml", "name: consumer\nmain: index.js\nruntime: { name: nodejs, options: { typescript: false } }\n");
    write("index.ts", fs.readFileSync(path.join(__dirname, "../support/programs/consumer.ts"), "utf8"));
    await removeHosts([cp1, cp2, worker1]);
    // What a run that was killed has left.
    await run("pulumi", "stack", "rm", "--yes", "--force", "installed").catch(() => undefined);
    await run("pulumi", "stack", "init", "installed");
  });

  afterAll(async () => {
    await removeHosts([cp1, cp2, worker1]);
    await run("pulumi", "stack", "rm", "--yes", "--force", "installed");
    fs.rmSync(folder, { recursive: true });
  });

  test("from tarballs, a program type-checks", async () => {
    // The pack is built already, and the program needs none of its types.
    const tarballs = [await pack(), await pack("-w", "lab"), await pack("-w", "policy", "--ignore-scripts")];
    await installAndCompile(...tarballs, "@pulumi/pulumi@3.248.0", "typescript@5.9");
    expect((await bulkhead("lab", "--help")).stdout).toContain("boot hosts");
  });

  test("`report` finds the installed pack, and the selected stack", async () => {
    hosts = await bootHosts([cp1, worker1]);
    await declare(controlPlane(cp1), { name: worker1 });
    const { stdout, stderr } = await bulkhead("report");
    expect(stderr).toContain(`Stack: installed (${project})`);
    expect(stdout).toContain("**Passed**");
    expect(stdout).toContain(worker1);
  });

  test("in a new folder, `init` writes a project that previews", async () => {
    const cwd = path.join(folder, "fresh");
    fs.mkdirSync(cwd);
    await run("cp", "-al", "package.json", "node_modules", cwd);
    const init = ["init", "--stack", "fresh", ...hosts.map(({ name, address }) => `${name}=${address}`)];
    await execa("npx", ["bulkhead", ...init], { cwd, env, input: "yes\n" });
    await execa("pulumi", ["stack", "select", "--create", "fresh"], { cwd, env });
    const { all } = await execa("pulumi", ["preview"], { cwd, env, all: true, reject: false });
    await execa("pulumi", ["stack", "rm", "--yes", "fresh"], { cwd, env });
    expect(all).toContain(`cluster-${worker1}-node create`);
    expect(all).not.toContain("error");
  });

  test("it builds a cluster, which `verify` passes", async () => {
    await run("pulumi", "up", "--yes", "--skip-preview");
    const { stdout } = await bulkhead("verify", "--json");
    expect(JSON.parse(stdout).verdict).toBe("pass");
    expect(stdout).toContain("2 distinct identities");
  });

  test("`backup` and `restore` bring it back on a new control plane", async () => {
    expect(await kubectlOn(cp1, "create", "configmap", "backed-up")).toMatchObject({ exitCode: 0 });
    await bulkhead("backup", "backup.tgz");
    await powerOff(cp1);
    await bootHosts([cp2]);
    await declare(controlPlane(cp1, { lost: true }), controlPlane(cp2), { name: worker1 });
    await bulkhead("restore", "backup.tgz", "--yes");
    await eventually(async () => {
      expect(await kubectlOn(cp2, "get", "configmap", "backed-up")).toMatchObject({ exitCode: 0 });
    }, 45);
  });

  test("from a git URL, the program type-checks and previews", async () => {
    await installAndCompile(`git+file://${packageRoot}`);
    const { dependencies } = JSON.parse(fs.readFileSync(path.join(project, "package.json"), "utf8"));
    expect(dependencies.bulkhead).toMatch(/^git\+file:/);
    await run("pulumi", "preview");
  });
});
