import fs from "node:fs";
import path from "node:path";
import YAML from "yaml";
import { LabStack } from "../../lab/pulumi";
import { root, underPack } from "./support/engine";

const example = (name: string) =>
  YAML.parse(fs.readFileSync(path.join(root, `stacks/Pulumi.${name}.yaml`), "utf8")).config;

let stack: LabStack;

beforeAll(async () => {
  const program = path.join(__dirname, "programs/altered-bulkhead.cjs");
  stack = await LabStack.open(`policy-own-${process.pid}`, { program });
});
afterAll(() => stack.remove());

async function expectSilence(): Promise<void> {
  const { exitCode, findings, output } = await underPack(stack, ["preview"]);
  expect(output).toContain("bulkhead@v");
  expect(output).not.toMatch(/can't run|Cannot verify|\[(advisory|mandatory)\]/);
  expect({ exitCode, findings }).toEqual({ exitCode: 0, findings: [] });
}

test.each(["ssh", "azure"])("the first preview of the %s example has no finding", async (name) => {
  stack.setConfig(example(name));
  await expectSilence();
});

test("the pack reads the join, and blocks one that does not clean up", async () => {
  stack.setConfig(example("ssh"));
  const CUTS = JSON.stringify({ worker2: ["trap .* EXIT"] });
  const { exitCode, findings, output } = await underPack(stack, ["preview"], { env: { CUTS } });
  expect(findings).toEqual(["mandatory join-credentials-removed"]);
  expect(output.match(/\w+-node \(create\): .*?\. Fix/g)).toEqual([
    expect.stringMatching(/^worker2-node .* never removes .*enrolment.conf/),
  ]);
  expect(exitCode).not.toBe(0);
});

test("there is no finding either once the keys and certificates are known", async () => {
  const config = example("ssh");
  // These two need a cluster and its hosts.
  delete config["bulkhead:controlPlaneController"];
  delete config["bulkhead:authorizedKeys"];
  stack.setConfig(config);
  const made = await underPack(stack, ["up", "--yes", "--skip-preview"], { env: { WITHOUT_STEPS: "1" } });
  expect(made).toMatchObject({ exitCode: 0, findings: [] });
  await expectSilence();
});
