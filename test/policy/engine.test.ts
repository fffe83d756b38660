import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import execa from "execa";
import { LabStack } from "../../lab/pulumi";
import { root, underPack } from "./support/engine";

let stack: LabStack;
let scratch: string;

beforeAll(async () => {
  scratch = fs.mkdtempSync(path.join(os.tmpdir(), "policy-"));
  stack = await LabStack.open(`policy-foreign-${process.pid}`, {
    program: path.join(__dirname, "programs/foreign.cjs"),
  });
});
afterAll(async () => {
  fs.rmSync(scratch, { recursive: true });
  await stack.remove();
});

function preview(parts: string[], config?: string | object, pack?: string) {
  stack.setConfig({ parts });
  const file =
    typeof config === "string" ? path.join(root, "policy/presets", config) : path.join(scratch, "config.json");
  if (typeof config === "object") fs.writeFileSync(file, JSON.stringify(config));
  return underPack(stack, ["preview", ...(config ? ["--policy-pack-config", file] : [])], { pack });
}

const BROKEN = [
  "join-credentials-removed",
  "no-masters-certificate",
  "node-certificate-subject",
  "node-identity-unique",
  "ssh-host-key-pinned",
];

test("unknown values beside a fault do not soften it", async () => {
  const { exitCode, findings, output } = await preview(["masters", "sharedKey", "join"], "enforce.json");
  expect(findings).toEqual(BROKEN.map((rule) => `mandatory ${rule}`));
  expect(output).not.toMatch(/can't run|w9d4hz1rb6tj3vfy/);
  expect(exitCode).not.toBe(0);
});

test("the roll-out preset reports the same and blocks nothing", async () => {
  const { exitCode, findings } = await preview(["masters", "sharedKey", "join"], "roll-out.json");
  expect(findings).toEqual(BROKEN.map((rule) => `advisory ${rule}`));
  expect(exitCode).toBe(0);
});

test("new rules and new findings block only under the strict preset", async () => {
  const at = (level: string) => [`${level} cluster-keys-stay-private`, `${level} no-anonymous-access`];
  expect(await preview(["k3s"], "enforce.json")).toMatchObject({ exitCode: 0, findings: at("advisory") });
  expect(await preview(["k3s"], "strict.json")).toMatchObject({ failed: true, findings: at("mandatory") });
});

test("an exemption lets a preview pass, and is shown", async () => {
  const exemptions = [{ resource: "w*", reason: "Until the rebuild", expires: "2999-01-01" }];
  const { exitCode, output } = await preview(["sharedKey"], { "node-identity-unique": { exemptions } });
  expect(output).toContain("Exempt until 2999-01-01 (Until the rebuild)");
  expect(exitCode).toBe(0);
});

test("an exemption within a chart covers that chart alone", async () => {
  const exempting = (within: string) => ({
    "rbac-no-full-wildcard": { exemptions: [{ resource: "*", within, reason: "It restores", expires: "2999-01-01" }] },
  });
  const blocked = await preview(["chart"], exempting("other"));
  expect(blocked.findings).toEqual(["mandatory rbac-no-full-wildcard"]);
  expect(blocked.output).toContain('{"resource":"restorer","within":"backup"');
  expect(await preview(["chart"], exempting("backup"))).toMatchObject({
    exitCode: 0,
    findings: ["advisory rbac-no-full-wildcard"],
  });
});

test("misspelt rules and options are errors, even where no resource needs them", async () => {
  const config = { "strong-key": "disabled", "certificate-lifetime": { maxdays: 9 } };
  const { exitCode, output } = await preview([], config);
  expect(output).toContain("strong-key: No rule has this name");
  expect(output).toContain("certificate-lifetime: No option is named maxdays");
  expect(exitCode).not.toBe(0);
});

test("an empty asset and deep nesting do not crash the pack", async () => {
  const { findings, output } = await preview(["awkward"]);
  expect(findings).toEqual(["mandatory input-within-limits"]);
  expect(output).not.toContain("Invalid asset");
});

test("up --skip-preview stops at the second request for one key", async () => {
  stack.setConfig({ parts: ["sharedKey"] });
  const { exitCode, findings } = await underPack(stack, ["up", "--yes", "--skip-preview"]);
  const { resources } = JSON.parse((await stack.run(["stack", "export"])).stdout).deployment;
  await stack.run(["destroy", "--yes", "--skip-preview"]);
  expect(findings).toEqual(["mandatory node-identity-unique"]);
  expect(resources.filter(({ type }: any) => type.endsWith("CertRequest")).length).toBeLessThan(2);
  expect(exitCode).not.toBe(0);
});

describe("packed, and installed in an empty folder", () => {
  let folder: string;

  beforeAll(async () => {
    folder = fs.mkdtempSync(path.join(scratch, "organisation-"));
    // As `pulumi policy publish` calls it, which takes all of the output for a file's name.
    const packed = await execa("npm", ["pack", "--loglevel=error", "--pack-destination", scratch], {
      cwd: path.join(root, "policy"),
    });
    fs.writeFileSync(path.join(folder, "package.json"), JSON.stringify({ name: "ours", version: "1.0.0" }));
    const tarball = path.join(scratch, packed.stdout.trim());
    await execa("npm", ["install", "--ignore-scripts", "--prefer-offline", "--no-audit", tarball], { cwd: folder });
  });

  test("it blocks a foreign program, with no provider SDK", async () => {
    expect(fs.readdirSync(path.join(folder, "node_modules/@pulumi"))).toEqual(["policy", "pulumi"]);
    const { exitCode, findings } = await preview(
      ["masters"],
      undefined,
      path.join(folder, "node_modules/bulkhead-policy"),
    );
    expect(findings).toContain("mandatory no-masters-certificate");
    expect(exitCode).not.toBe(0);
  });

  test("the example in the docs adds a rule to it", async () => {
    const [, example] = /```js\n(.*?)```/s.exec(fs.readFileSync(path.join(root, "docs/policy.md"), "utf8"))!;
    fs.writeFileSync(path.join(folder, "index.js"), example);
    fs.copyFileSync(path.join(root, "policy/PulumiPolicy.yaml"), path.join(folder, "PulumiPolicy.yaml"));
    const { findings } = await preview(["masters"], undefined, folder);
    expect(findings).toEqual(
      expect.arrayContaining(["mandatory no-masters-certificate", "mandatory keys-in-the-vault"]),
    );
  });
});
