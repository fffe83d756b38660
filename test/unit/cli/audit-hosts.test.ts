// The inventory, and the audit's own probes over made-up files.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import YAML from "yaml";
import { probeHosts } from "../../../cli/audit/hosts";
import { readInventory } from "../../../cli/audit/inventory";
import { cliScript } from "../../../cli/remote/scripts";
import { keyId } from "../../../cli/verify/certificates";
import { Facts } from "../../../cli/verify/facts";
import { probeScript } from "../../../cli/verify/runs";
import { sshKeyPair } from "../../support/ssh-key-pair";
import { ecdsaKey, startSshServer } from "../../support/stand-ins/ssh-server";
import { selfSigned, temporaryFolder } from "./fixtures";

const folder = temporaryFolder();
function write(name: string, text: string | Buffer) {
  const file = path.join(folder, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
  return file;
}

const [login, hostKey] = [sshKeyPair(), sshKeyPair().publicKey];
write("id", login.privateKey);
const node = { name: "w1", address: "127.0.0.1", hostKey };
const read = (inventory: object) => readInventory(write("hosts.yaml", YAML.stringify(inventory)));

describe("the inventory", () => {
  test("is read as people save it, with paths from its own folder and a node's own settings first", () => {
    write("known", `[127.0.0.2]:2222 ${hostKey}\r\n127.0.0.3 ${hostKey}\r\n`);
    const text = YAML.stringify({
      ssh: { user: " deploy ", privateKeyFile: "id", knownHostsFile: "known", bastion: { host: "127.0.0.3" } },
      authorizedKeys: { root: [], ops: [] },
      nodes: [{ name: " W1", address: "127.0.0.2 ", sshPort: "2222", authorizedKeys: { ops: login.publicKey } }],
    });
    const key = { hostKey, privateKey: expect.stringContaining("PRIVATE KEY") };
    expect(readInventory(write("hosts.yaml", `\ufeff${text.replaceAll("\n", "\r\n")}`))).toMatchObject([
      {
        name: "w1",
        access: { host: "127.0.0.2", port: 2222, user: "deploy", ...key, bastion: { host: "127.0.0.3", ...key } },
        authorizedKeys: { root: [], ops: [login.publicKey] },
      },
    ]);
  });

  test.each([
    [{ nodes: [{ ...node, hostKey: undefined }] }, /nodes\[0\]\.hostKey: Missing/],
    [{ nodes: [node], ssh: { bastion: { host: "127.0.0.3" } } }, /bastion\.hostKey: Missing/],
    [{ nodes: [node, { ...node, name: "W1" }] }, /w1 is listed twice/],
    [{ Nodes: [node] }, /Write nodes/],
    [{ nodes: [] }, /at least one/],
    [{ nodes: [node], authorizedKeys: { root: null } }, /Write \[\]/],
    [{ nodes: [node], ssh: { privateKeyFile: "none" } }, /none cannot be read \(ENOENT\)/],
    [{ nodes: [node], ssh: { privateKeyFile: "hosts.yaml" } }, /no private key/],
    [{ nodes: [node], ssh: { privateKeyFile: login.privateKey } }, /path of the key's file, not the key\.$/],
  ])("refuses %#: %s", (inventory, message) => expect(() => read(inventory)).toThrow(message));

  test.each([
    ["```yaml\nnodes:\n  - name: a\n```", /line 1: remove the Markdown fence/],
    ["ssh:\n  user:\u00a0a\n  port: 22", /line 2: replace the no-break space/],
  ])("names what pasting left in %j", (text, message) =>
    expect(() => readInventory(write("hosts.yaml", text))).toThrow(message),
  );

  test("a host with another key, or that is no Node, is not logged in to", async () => {
    const server = await startSshServer(ecdsaKey().parsed, folder);
    const hosts = read({ ssh: { privateKeyFile: "id", port: server.port }, nodes: [node] });
    const briefing = { caKeys: [], tokenFileOn: () => undefined };
    const [{ facts }] = await probeHosts(hosts, briefing, { parallel: 1, timeout: 20 }).finally(server.close);
    expect(facts).toMatchObject({ message: expect.stringContaining("not the one that the inventory pins") });
    const [stranger] = await probeHosts(hosts, { ...briefing, nodes: [] }, { parallel: 1, timeout: 20 });
    expect(stranger.facts).toMatchObject({ message: "the cluster has no Node of this name" });
    // The server loads a module for the rest of the key exchange, which Jest forbids once the file has ended.
    await sleep(300);
  });
});

function probe(name: string, env: object, before = "") {
  const script = probeScript(
    [],
    [before, cliScript("audit/probes/kubelet-client.sh"), `(\n${cliScript(`audit/probes/${name}.sh`)}\n)`],
  );
  const settings = { PATH: process.env.PATH, KUBELET_CONF: "none", KUBELET_PKI: folder, ...env };
  return Facts.parse(
    execFileSync("bash", ["--norc", "-c", script], { env: settings, encoding: "utf8", stdio: "pipe" }),
  );
}

describe("a kubelet's credential", () => {
  const { certPem } = selfSigned("/O=system:masters/CN=client");
  const data = Buffer.from(certPem).toString("base64");
  const found = ["CN=client,O=system:masters", keyId(certPem)];
  const config = (...users: object[]) => ({ users: users.map((user) => ({ name: "a", user })) });
  const credentialsIn = (text: string, env = {}) =>
    probe("credential", { KUBELET_CONF: write("kubelet.conf", text), ...env }).all("credential");
  write("pki/client.pem", certPem);

  test.each([
    ["embedded", YAML.stringify(config({ "client-certificate-data": data }))],
    ["with CRLF", YAML.stringify(config({ "client-certificate-data": data })).replaceAll("\n", "\r\n")],
    ["in JSON", JSON.stringify(config({ "client-certificate-data": data }))],
    ["by a relative path", YAML.stringify(config({ "client-certificate": "pki/client.pem" }))],
  ])("is found %s", (_, text) => expect(credentialsIn(text)).toEqual([found]));

  test("is not guessed from a token or from two users", () => {
    const user = { "client-certificate-data": data };
    for (const users of [[{ token: "a" }], [user, { ...user }]])
      expect(credentialsIn(YAML.stringify(config(...users)))).toEqual([]);
  });

  test("includes the one that it rotated to", () => {
    const KUBELET_PKI = path.dirname(write("rotated/kubelet-client-current.pem", selfSigned("/CN=own").certPem));
    const text = YAML.stringify(config({ "client-certificate-data": data }));
    expect(credentialsIn(text, { KUBELET_PKI })).toEqual([found, ["CN=own", expect.any(String)]]);
  });
});

test("static tokens are counted and never printed", () => {
  const count = (text: string) => probe("static-tokens", { TOKEN_FILE: write("tokens", text) }).all("masters-tokens");
  expect([count('hush,a,1,"system:masters"\n'), count("hush,a,1\n")]).toEqual([[["1"]], [["0"]]]);
  expect(probe("static-tokens", { TOKEN_FILE: "" }).has("masters-tokens")).toBe(false);
});

test("a private key and the line that admits it get one id, whatever the line's options", () => {
  write("a/.ssh/deploy", login.privateKey);
  write("b/.ssh/authorized_keys", `# none\n${hostKey}`);
  write("b/.ssh/authorized_keys2", `no-pty ${login.publicKey} me\r\n`);
  const accounts = `getent() { printf '%s:x:1:1::${folder}/%s:/bin/sh\\n' a a b b; }`;
  const facts = probe("logins", {}, accounts);
  const [id, file] = facts.fields("holds-key");
  expect(path.basename(file)).toBe("deploy");
  expect(facts.all("admits-key")).toEqual([
    [expect.not.stringMatching(id), "b"],
    [id, "b"],
  ]);
});
