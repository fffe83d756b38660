import { LabStack } from "../../lab/pulumi";
import { labSecretPaths, labStackConfig } from "../../lab/stack-config";
import { sshKeyPair } from "../support/ssh-key-pair";

let stack: LabStack;

beforeAll(async () => {
  await (await LabStack.open("sdk-tracing")).remove();
  stack = await LabStack.open("sdk-tracing");
  const host = { name: "cp1", address: "10.213.0.251", hostKey: sshKeyPair().publicKey };
  stack.setConfig(labStackConfig([host]), labSecretPaths);
});
afterAll(() => stack.remove());

test.each([
  ["", false],
  ["1", true],
])("with BULKHEAD_TRACE=%j, whether the SDK reports each resource is %s", async (BULKHEAD_TRACE, reports) => {
  const { exitCode, all } = await stack.run(["preview", "--debug", "--non-interactive"], { env: { BULKHEAD_TRACE } });
  expect(exitCode).toBe(0);
  expect(/Registering resource: t=tls:/.test(all)).toBe(reports);
});
