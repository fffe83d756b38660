import execa from "execa";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import os from "node:os";
import path from "node:path";
import { pulumiToolchain } from "../../../lab/pulumi";
import { copyCheckout } from "../../support/scratch-checkout";

describe("the stack that a command acts on, in a checkout where the lab has one", () => {
  let root: string;
  let env: NodeJS.ProcessEnv;
  const at = (...names: string[]) => path.join(root, ...names);
  const write = (file: string, text: string) => {
    fs.mkdirSync(path.dirname(at(file)), { recursive: true });
    fs.writeFileSync(at(file), text, { mode: 0o755 });
  };
  const pulumi = (cwd: string, ...args: string[]) => execa("pulumi", args, { cwd: at(cwd), env, extendEnv: false });
  const bulkhead = (args: string[], { cwd = "checkout", ...more }: NodeJS.ProcessEnv = {}) =>
    execa(process.execPath, [at("checkout/dist/cli/main.js"), ...args], {
      cwd: at(cwd),
      env: { ...env, ...more },
      extendEnv: false,
      reject: false,
    });
  const firstLine = async (args: string[], more = {}) => (await bulkhead(args, more)).stderr.split("\n")[0];

  beforeAll(async () => {
    root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "stack-choice-")));
    write("checkout/Pulumi.yaml", "name: bulkhead\nruntime: nodejs\n");
    write("checkout/.bulkhead/lab/Pulumi.yaml", "name: bulkhead\nruntime: nodejs\n");
    write("mine/Pulumi.yaml", "name: mine\nruntime: nodejs\n");
    write("mine/src/index.js", "");
    copyCheckout(at("checkout"));
    // The engine alone: with no curl or micromamba, the copy's lab stops before it fetches any tool.
    fs.mkdirSync(at("bin"));
    write("bin/pulumi", `#!/bin/sh\nexec '${(await pulumiToolchain()).command}' "$@"\n`);
    env = {
      PATH: at("bin"),
      HOME: root,
      PULUMI_BACKEND_URL: `file://${root}`,
      PULUMI_CONFIG_PASSPHRASE: "test",
      PULUMI_SKIP_UPDATE_CHECK: "true",
      PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    };
    await pulumi("checkout", "stack", "init", "--no-select", "prod");
  });
  afterAll(() => fs.rmSync(root, { recursive: true }));

  test("with nothing selected, or no Pulumi, is the lab's", async () => {
    expect(await firstLine(["backup"])).toBe("Stack: lab (in the lab)");
    expect(await firstLine(["backup"], { PATH: at("nothing") })).toBe("Stack: lab (in the lab)");
  });

  test("is the lab's for someone who has not logged in, but not when the backend fails", async () => {
    const server = http.createServer((_, response) => response.writeHead(403).end());
    await once(server.listen(0, "127.0.0.1"), "listening");
    const PULUMI_BACKEND_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    try {
      expect(await firstLine(["backup"], { PULUMI_BACKEND_URL })).toBe("Stack: lab (in the lab)");
      expect(await firstLine(["backup"], { PULUMI_BACKEND_URL, PULUMI_ACCESS_TOKEN: "made-up" })).toMatch(
        /^bulkhead: `pulumi stack ls.*failed/,
      );
    } finally {
      server.close();
    }
  });

  test("is never the lab's in another project", async () => {
    expect(await firstLine(["backup"], { cwd: "mine/src" })).toContain("No stack is selected");
    expect(await firstLine(["backup", "--stack", "lab"], { cwd: "mine/src" })).toBe(`Stack: lab (${at("mine")})`);
  });

  describe("once one is selected", () => {
    beforeAll(() => pulumi("checkout", "stack", "select", "prod"));

    test.each(["check --json", "verify --json", "report", "backup", "restore --yes none.tgz", "break-glass -o -"])(
      "`%s` names it first, on standard error",
      async (command) => {
        const { stdout, stderr } = await bulkhead(command.split(" "));
        expect(stderr.split("\n")[0]).toBe(`Stack: prod (${at("checkout")})`);
        expect(stdout).not.toContain("Stack:");
      },
    );

    test("--stack and PULUMI_STACK win, and --cwd rules the lab out", async () => {
      expect(await firstLine(["backup", "--stack", "lab"])).toBe("Stack: lab (in the lab)");
      expect(await firstLine(["backup"], { PULUMI_STACK: "other" })).toBe(`Stack: other (${at("checkout")})`);
      expect(await firstLine(["backup", "--stack", "lab", "--cwd", "."])).toBe(`Stack: lab (${at("checkout")})`);
    });
  });
});
