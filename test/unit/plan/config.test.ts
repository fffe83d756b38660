import Ajv from "ajv";
import fc from "fast-check";
import fs from "node:fs";
import sshpk from "sshpk";
import YAML from "yaml";
import { projectConfig, readStackConfig } from "../../../stacks/config";
import { generatedFiles } from "../../../stacks/reference";

const key = sshpk.generatePrivateKey("ed25519");
const privateKey = key.toString("openssh");
const hostKey = key.toPublic().toString("ssh").split(" ", 2).join(" ");
const node = (name, last, extra = {}) => ({ name, address: `10.0.0.${last}`, hostKey, ...extra });
const good = {
  kubernetesVersion: "1.34.3",
  nodeSubnet: "10.0.0.0/24",
  nodes: [node("cp1", 1, { role: "control-plane" })],
};
const withNode = (extra) => ({ nodes: [...good.nodes, { ...node("worker1", 2), ...extra }] });

function problems(changes) {
  try {
    readStackConfig({ ...good, ...changes });
    return [];
  } catch (error: any) {
    return error.problems.map(({ key, message }) => `${key}: ${message}`);
  }
}

test("every problem comes at once, with its key and the fix", () => {
  const found = problems({
    kubernetesVersion: 1.3,
    podsubnet: "10.1.0.0/16",
    serviceSubnet: "10.244.0.0/20",
    nodes: [
      node("CP1", 1, { role: "control-plane" }),
      node("cp1", 2, { hostKey: privateKey }),
      node("a_b", 3, { rol: "x" }),
    ],
  });
  expect(found).toEqual([
    "podsubnet: Unknown key. Write podSubnet.",
    expect.stringMatching(/^kubernetesVersion: 1.3 has no patch release/),
    expect.stringMatching(/^nodes\[1\].hostKey: This is a private key/),
    expect.stringMatching(/^nodes\[2\].name: Use letters/),
    expect.stringMatching(/^nodes\[2\].rol: Unknown key/),
    expect.stringMatching(/^podSubnet: 10.244.0.0\/16 overlaps serviceSubnet/),
    "nodes[1].name: nodes[0] is cp1 too, in lower case. Give each its own.",
  ]);
  expect(found.join()).not.toContain(privateKey.split("\n")[1]);
});

test.each([
  [{ kubernetesVersion: undefined }, "kubernetesVersion: Missing"],
  [{ kubernetesVersion: "1.31.9" }, "1.32 or later"],
  [{ nodeSubnet: undefined }, "nodeSubnet: Missing"],
  [{ nodeSubnet: "10.0.0.1/24" }, "Write 10.0.0.0/24"],
  [{ podSubnet: "10.244.0.0/20" }, "Use a /16 or larger"],
  [{ serviceSubnet: "10.96.0.0/30" }, "serviceSubnet: Too small"],
  [{ nodes: undefined }, "Set either"],
  [{ ssh: "user deploy" }, "ssh: Give a map here"],
  [{ ssh: { user: null } }, "ssh.user: Empty"],
  [{ nodes: [] }, "No control plane"],
  [withNode({ address: "10.0.1.5" }), "not a host address in nodeSubnet"],
  [withNode({ address: "10.0.0.1" }), "nodes[0] is 10.0.0.1 too"],
  [withNode({ address: "10.0.0.010" }), "Give an IPv4 address"],
  [withNode({ hostKey: "ssh-rsa AAAAB3NzaC1yc2E" }), "RSA host key"],
  [withNode({ labels: { "a b": "c" } }), "Give a label key"],
  [withNode({ taints: [{ key: "a", effect: "Never" }] }), "NoSchedule"],
  [{ ssh: { privateKey: "~/.ssh/id_ed25519" } }, "not its path"],
  [{ ssh: { privateKey: key.toString("openssh", { passphrase: "x" }) } }, "has a passphrase"],
  [{ authorizedKeys: { root: [privateKey] } }, "is a private key"],
  [{ apiServer: { extraArgs: { "--Authorization_Mode": "AlwaysAllow" } } }, "Bulkhead sets this itself"],
  [{ apiServer: { extraArgs: { "disable-admission-plugins": "NodeRestriction" } } }, "guarantees rest"],
  [{ kubelet: { authorization: { mode: "AlwaysAllow" } } }, "Bulkhead sets this itself"],
  [{ oidc: { issuerUrl: "https://id.example.com", clientId: "x", prefix: "" } }, "cluster's own users"],
  [{ controlPlaneEndpoint: "https://api.example.com" }, "no https://"],
  [{ httpProxy: { url: 'http://a"b@proxy.example.com' } }, "Percent-encode"],
  [{ certificates: { validityHours: 24 } }, "Every `up` would renew"],
])("refuses %j", (changes, message) => expect(problems(changes)).toEqual([expect.stringContaining(message)]));

test("more nodes than the limit are refused", () => {
  const nodes = Array.from({ length: 501 }, (_, index) => ({
    ...good.nodes[0],
    name: `n${index}`,
    address: `10.0.${index >> 7}.${(index & 127) + 1}`,
  }));
  expect(problems({ nodes, nodeSubnet: "10.0.0.0/22", podSubnet: "10.244.0.0/14" })).toEqual([
    expect.stringContaining("holds 500"),
  ]);
});

test("input as people type it gives the same as clean input", () => {
  const typed = {
    kubernetesVersion: " v1.34.3\r\n",
    nodeSubnet: "10.0.0.0/24 ",
    maxUnavailable: "1",
    allowSshLockout: "False",
    ssh: { privateKey: `\r\n${privateKey.replaceAll("\n", " \r\n  ")}\r\n` },
    nodes: [
      {
        name: " CP1 ",
        role: "Control-Plane",
        address: " 10.0.0.1",
        hostKey: `# banner\r\ncp1 ssh-rsa AAAA\r\ncp1 ${hostKey} root@cp1\r\n`,
      },
    ],
  };
  expect(readStackConfig(typed)).toEqual(readStackConfig({ ...good, ssh: { privateKey } }));
});

test("a name is either refused or plain enough for any shell, YAML or CEL", () => {
  const characters = fc.constantFrom(..."aZ0-._ \n'\"$(`;é\\");
  fc.assert(
    fc.property(fc.stringOf(characters, { maxLength: 4 }), (name) => {
      if (problems(withNode({ name })).length > 0) return;
      expect(readStackConfig({ ...good, ...withNode({ name }) }).nodes![1]!.name).toMatch(
        /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/,
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("only this project's keys are read, and text that merely looks like JSON stays text", () => {
  const all = { "bulkhead:ssh": '{"port":2222}', "bulkhead:reboot": "[march", "azure-native:location": "x" };
  expect(projectConfig("bulkhead", all)).toEqual({ ssh: { port: 2222 }, reboot: "[march" });
});

describe("the reference", () => {
  const schema = JSON.parse(generatedFiles()["stacks/config.schema.json"]!);
  const validate = new Ajv({ strict: false, validateFormats: false }).compile(schema);
  const example = (name) => YAML.parse(fs.readFileSync(`stacks/Pulumi.${name}.yaml`, "utf8"));

  test.each(Object.entries(generatedFiles()))("%s is current (npm run reference)", (file, text) =>
    expect(fs.readFileSync(file, "utf8")).toBe(text),
  );

  test.each(["ssh", "azure"])("the schema takes the %s example", (name) => {
    validate(example(name));
    expect(validate.errors).toBeNull();
  });

  test("the schema takes an encrypted value and refuses a misspelt key", () => {
    const { config } = example("ssh");
    expect(validate({ config: { ...config, "bulkhead:ssh": { privateKey: { secure: "v1:x" } } } })).toBe(true);
    expect(validate({ config: { ...config, "bulkhead:podsubnet": "10.1.0.0/16" } })).toBe(false);
  });
});
