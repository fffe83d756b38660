import execa from "execa";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { packageRoot } from "../../../components/package-files";
import { LabStack } from "../../../lab/pulumi";
import { withAbsolutePaths } from "../../../lab/toolchain/arguments";
import { passphraseFile } from "../../../lab/toolchain/paths";
import { copyCheckout } from "../../support/scratch-checkout";
import { program } from "../../support/stand-ins/resource-stack";

describe("a lab stack", () => {
  const nested = { empty: [], words: ["no", "1.30", "012", "${x}"], ssh: { port: 22, key: "hushhush é\r\n\n" } };
  let stack: LabStack;

  beforeAll(async () => {
    stack = await LabStack.open(`counter-${process.pid}`, { program: program("counter.cjs") });
    stack.setConfig({ count: 5, nested }, ["nested.ssh"]);
    const { exitCode, all } = await stack.run(["up", "--yes", "--skip-preview"]);
    if (exitCode !== 0) throw new Error(all);
  });
  afterAll(async () => {
    await stack.remove();
    expect(fs.existsSync(stack.dir)).toBe(false);
  });

  test("gives the program its config unchanged, and keeps secrets encrypted", async () => {
    expect(await stack.outputs()).toEqual({ seen: nested });
    expect(fs.readFileSync(path.join(stack.dir, `Pulumi.${stack.name}.yaml`), "utf8")).not.toContain("hushhush");
    expect(fs.statSync(passphraseFile).mode & 0o777).toBe(0o600);
    expect(() => stack.setConfig({ nested }, ["nested.shh.key"])).toThrow("no nested.shh.key");
  });

  test("lets a dynamic resource refuse a change at preview, whatever passphrase the caller has", async () => {
    stack.setConfig({ count: 4 });
    process.env.PULUMI_CONFIG_PASSPHRASE = "another";
    const { exitCode, all } = await stack.run(["preview"]);
    delete process.env.PULUMI_CONFIG_PASSPHRASE;
    expect(all).toContain("cannot go back from 5");
    expect(exitCode).not.toBe(0);
  });

  test("deletes nothing when the program throws, also after its folder was lost", async () => {
    fs.rmSync(stack.dir, { recursive: true });
    stack = await LabStack.open(stack.name, { program: program("counter.cjs") });
    stack.setConfig({ throw: true });
    const { exitCode, all } = await stack.run(["up", "--yes", "--skip-preview"]);
    expect(all).toContain("the program gave up");
    expect(exitCode).not.toBe(0);
    expect((await stack.run(["stack", "export"])).stdout).toContain("dynamic:Resource::counter");
  });

  test("runs under a policy pack named by a relative path in `npm run pulumi`", async () => {
    stack.setConfig({ count: 5 });
    const pack = path.relative(packageRoot, program("policy-pack"));
    const preview = (...more: string[]) =>
      execa("node", ["dist/lab/pulumi-main.js", "preview", "-s", stack.name, "--policy-pack", pack, ...more], {
        cwd: packageRoot,
        reject: false,
      });
    expect(await preview()).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("tls: stand-in") });
    const strict = await preview(`--policy-pack-config=${pack}/strict.json`);
    expect(strict).toMatchObject({ failed: true, stdout: expect.stringContaining("5 is over 1") });
  });
});

test("only the values of path options become absolute", () => {
  expect(
    withAbsolutePaths(["up", "--policy-pack", "policy", "--file=a=b", "-m", "policy", "--out", "/x"], "/p"),
  ).toEqual(["up", "--policy-pack", "/p/policy", "--file=/p/a=b", "-m", "policy", "--out", "/x"]);
});

test("a stack's name cannot leave the lab's folder", async () => {
  await expect(LabStack.open("../elsewhere")).rejects.toThrow("cannot be named");
});

describe("in a checkout of its own, with made-up programs on PATH", () => {
  let root: string;
  const install = (file: string, script = "exit 0") => {
    fs.mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
    fs.writeFileSync(path.join(root, file), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  };
  const toolchain = async () => {
    const print = 'require("./dist/lab/pulumi").pulumiToolchain().then((found) => console.log(JSON.stringify(found)))';
    const env = { PATH: path.join(root, "bin"), HOME: root };
    return JSON.parse((await execa(process.execPath, ["-e", print], { cwd: root, env, extendEnv: false })).stdout);
  };

  beforeEach(() => {
    root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "toolchain-")));
    copyCheckout(root);
    install("bin/pulumi");
    install("bin/pulumi-language-nodejs");
    install("bin/curl", "echo tried >>attempts; exit 6");
  });
  afterEach(() => fs.rmSync(root, { recursive: true }));

  test("official plugins win as they appear, and a failed download is not tried again", async () => {
    const attempts = () => fs.readFileSync(path.join(root, "attempts"), "utf8");
    const before = await toolchain();
    expect(before).toMatchObject({ command: path.join(root, "bin/pulumi"), official: false });
    expect(before.description).toContain("command: stand-in; tls: stand-in; kubernetes: stand-in");
    expect(attempts()).toBe("tried\n".repeat(3));

    const tls = `plugins/resource-tls-v${require("@pulumi/tls/package.json").version.replace("v", "")}/pulumi-resource-tls`;
    install("bin/pulumi-resource-command");
    install(`.pulumi/${tls}`);
    const after = await toolchain();
    expect(after.description).toContain("command: official; tls: official; kubernetes: stand-in");
    expect(fs.realpathSync(path.join(after.env.PULUMI_HOME, tls))).toBe(path.join(root, ".pulumi", tls));
    expect(fs.readFileSync(path.join(before.env.PULUMI_HOME, tls), "utf8")).toContain("tls/main.js");
    expect(attempts()).toBe("tried\n".repeat(3));
  });

  test("plugins that can be downloaded are", async () => {
    install("bin/curl");
    install(
      "bin/pulumi",
      'to=$PULUMI_HOME/plugins/resource-$4-v$5; /bin/mkdir -p "$to"; /bin/cp "$0" "$to/pulumi-resource-$4"',
    );
    expect(await toolchain()).toMatchObject({ official: true });
  });
});
