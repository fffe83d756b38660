// Pulumi hands the program its whole config in one environment variable, of which Linux allows 128 KiB.
import fs from "node:fs";
import path from "node:path";
import { maxNodes } from "../../components/plan/fields";
import { LabStack } from "../../lab/pulumi";
import { ed25519Key, keyscanOf } from "../support/host-keys";
import { sshKeyPair } from "../support/ssh-key-pair";

const { privateKey } = sshKeyPair();
let stack: LabStack;

beforeAll(async () => (stack = await LabStack.open("large-config")));
afterAll(async () => {
  fs.rmSync(path.join(stack.dir, "known_hosts"), { force: true });
  await stack.remove();
});

function fleet(count: number, hostKeyOf?: (address: string) => string) {
  return Array.from({ length: count }, (_, index) => {
    const address = `127.100.${100 + Math.floor(index / 100)}.${100 + (index % 100)}`;
    const role = index < 3 ? "control-plane" : "worker";
    return { name: `production-node-${index}`, role, address, hostKey: hostKeyOf?.(address) };
  });
}

/** A whole preview of so many nodes takes minutes. One bad setting stops it once the whole config has been judged. */
async function problemsAndWarnings(nodes, ssh = {}) {
  const config = { kubernetesVersion: "1.34.3", nodeSubnet: "127.100.96.0/20", podSubnet: "10.128.0.0/12" };
  stack.setConfig({ ...config, ssh: { privateKey, ...ssh }, nodes, stop: true }, ["ssh.privateKey"]);
  const { all = "" } = await stack.run(["preview", "--non-interactive"]);
  return (
    all
      .split("Diagnostics:")
      .at(-1)!
      .match(/(?<=^ *)(- |warning: The stack).*/gm) ?? all
  );
}
const stopped = expect.stringMatching(/^- stop: Unknown key/);

test("the most nodes that a stack holds fit with a one-line key each", async () => {
  expect(await problemsAndWarnings(fleet(maxNodes, ed25519Key))).toEqual([stopped]);
});

test("whole scans pasted inline bring a warning with the remedy, before the program can no longer start", async () => {
  const warning = expect.stringMatching(/config takes 1\d\d KiB.*ssh\.knownHostsFile/);
  expect(await problemsAndWarnings(fleet(100, keyscanOf))).toEqual([warning, stopped]);
});

test("the same scans fit in a file beside Pulumi.yaml, for any number of nodes", async () => {
  const nodes = fleet(maxNodes);
  fs.writeFileSync(path.join(stack.dir, "known_hosts"), nodes.map(({ address }) => keyscanOf(address)).join(""));
  expect(await problemsAndWarnings(nodes, { knownHostsFile: "known_hosts" })).toEqual([stopped]);
});
