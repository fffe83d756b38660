import path from "node:path";
import { LabStack } from "../../lab/pulumi";
import { sshKeyPair } from "../support/ssh-key-pair";

const program = path.join(__dirname, "../support/programs/late-settings.cjs");
const { publicKey, blob } = sshKeyPair();
const given = {
  hostKey: publicKey,
  endpoint: " LB.example.com ",
  name: "Late.example.com",
  issuer: "https://issuer.example.com",
  key: `${publicKey}\r\n`,
  accounts: { own: [publicKey] },
};
let stack: LabStack;

function run(args: string[], changes: object) {
  stack.setConfig({ given: JSON.stringify({ ...given, ...changes }) });
  return stack.run([...args, "--non-interactive"]);
}

beforeEach(async () => {
  await (await LabStack.open("late-settings")).remove();
  stack = await LabStack.open("late-settings", { program });
});
afterAll(() => stack.remove());

test("settings that the first preview does not know reach the steps, just as plain ones would, and a resource can wait for the cluster", async () => {
  expect(await run(["up", "--yes"], { late: true })).toMatchObject({ exitCode: 0 });
  const { resources } = JSON.parse((await stack.run(["stack", "export", "--show-secrets"])).stdout).deployment;
  const sent = (step) => JSON.parse(resources.find(({ urn }) => urn.endsWith(`cluster-${step}`)).inputs.sent.plaintext);
  expect(sent("w1-node").settings.ENDPOINT).toBe("lb.example.com:6443");
  expect(JSON.parse(sent("cp1-node").files["cluster.json"]).apiServer.certSANs).toContain("late.example.com");
  expect(sent("cp1-node").files["authentication.yaml"]).toContain(given.issuer);
  expect(sent("w1-keys").settings.ACCOUNTS).toBe("ops own");
  expect(sent("cp1-keys").files["keys.ops"]).toContain(blob);
  expect((await stack.outputs()).kubeconfig).toContain("https://lb.example.com:6443");

  expect(resources.find(({ urn }) => urn.endsWith("::workload")).dependencies).toContainEqual(
    expect.stringMatching(/cp1-settle$/),
  );

  const { all } = await run(["preview"], { late: false });
  expect(all).toContain("source delete");
  expect(all).not.toMatch(/cluster-\S+ (create|update|replace|delete)/);
});

test("a bad one is refused by its key, before any step", async () => {
  const { exitCode, all } = await run(["up", "--yes", "--skip-preview"], { late: true, name: "no spaces" });
  expect(exitCode).not.toBe(0);
  expect(all).toContain("apiServer.certSANs[1]: Give a name or address.");
  expect(all).not.toContain("-prepare");
});

test.each([
  [{ hardening: { podSecurity: false } }, "hardening: Give a plain value."],
  [{ hostKey: "ssh-ed25519 nonsense" }, 'SshHost["10.213.0.25'],
])("%j is refused at preview with %s", async (changes, message) => {
  const { exitCode, all } = await run(["preview"], { late: true, ...changes });
  expect(exitCode).not.toBe(0);
  expect(all).toContain(message);
});
