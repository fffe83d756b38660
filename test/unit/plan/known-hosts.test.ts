import execa from "execa";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import sshpk from "sshpk";
import { KnownHosts } from "../../../components/plan/known-hosts";
import { readStackConfig } from "../../../stacks/config";
import { ed25519Key, rsaKey } from "../../support/host-keys";
import { sshKeyPair } from "../../support/ssh-key-pair";

const [key, other] = [ed25519Key(), ed25519Key()];
const ecdsa = sshKeyPair().publicKey;
const host = "10.0.0.1";
const keyIn = (text, port = 22) => new KnownHosts(text).keyOf(host, port);

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "bulkhead-known-hosts-"));
const file = path.join(folder, "known_hosts");
afterAll(() => fs.rmSync(folder, { recursive: true }));

describe("a file", () => {
  test.each(
    Object.entries({
      "ssh-keyscan's output": `# ${host}:22 SSH-2.0-OpenSSH_10.0\n${host} ${rsaKey}\n${host} ${ecdsa}\n${host} ${key}\n`,
      "its complaints too": `connect (\`10.0.0.2'): No route to host\n${host}: Connection closed\n${host} ${key}`,
      "a byte order mark and CRLF": `\ufeff${host} ${key}\r\n\r\n`,
      "tabs, indentation and a comment": `  ${host}\t${key.replace(" ", "\t")}  root@cp1 `,
      "several names": `cp1.example.com,${host},cp1 ${key}`,
      "port 22 spelt out": `[${host}]:22 ${key}`,
      "a wildcard and an exception": `10.0.0.*,!${host} ${other}\n10.0.?.1 ${key}`,
      "the same key twice": `${host} ${key}\n${host} ${key} again`,
      "near names and another port": `10.0.0.11 ${other}\n10a0b0c1 ${other}\n[${host}]:2222 ${other}\n${host} ${key}`,
      "an old key, revoked or commented out": `${host} ${other}\n#${host} ${other}\n${host} ${key}\n@revoked * ${other}`,
      "a CA, a DSA key and another host's bad line": `@cert-authority * ${other}\n${host} ssh-dss AAAA\nx( y\n${host} ${key}`,
    }),
  )("with %s gives the key", (_, text) => expect(keyIn(text)).toBe(key));

  test("gives an ECDSA key where there is no better, and a port's own key", () => {
    expect(keyIn(`${host} ${rsaKey}\n${host} ${ecdsa}`)).toBe(ecdsa);
    expect(keyIn(`${host} ${other}\n[${host}]:2222 ${key}`, 2222)).toBe(key);
  });

  test("is read after ssh-keygen has hashed its names", async () => {
    fs.writeFileSync(file, `10.0.0.2 ${other}\ncp1,${host} ${key}\n[${host}]:2222 ${ecdsa}\n`);
    await execa("ssh-keygen", ["-H", "-f", file]);
    const hashed = fs.readFileSync(file, "utf8");
    expect(hashed).not.toContain(host);
    expect([keyIn(hashed), keyIn(hashed, 2222)]).toEqual([key, ecdsa]);
  });

  test.each([
    ["", "no key for 10.0.0.1. Check what `ssh-keyscan 10.0.0.1` prints"],
    [`${host} ${key}\n\n10.0.0.* ${other}`, "Lines 1 and 3 give 10.0.0.1 different keys"],
    [`${host} ${key}\n@revoked elsewhere ${key}`, "Line 2 revokes the key of 10.0.0.1"],
    [`${host} ${rsaKey}`, "no Ed25519 or ECDSA key"],
    [`@cert-authority * ${key}`, "a CA cannot be pinned"],
    [`${host} ${ecdsa}\n${host} ${key.slice(0, 60)}\n${key.slice(60)}`, "Line 2 is cut short"],
    [`${host} ${key}\n@revoked ${key}`, "Line 2 is cut short"],
    [`${host} ${key}\n@revoke * ${key}`, "Line 2 has an unknown marker"],
    [Buffer.from(`\ufeff${host} ${key}`, "utf16le").toString(), "Save it as UTF-8"],
    [sshpk.generatePrivateKey("ed25519").toString("openssh"), "It is a private key"],
  ])("is refused with the reason, case %#", (text, reason) => expect(() => keyIn(text)).toThrow(reason));
});

describe("ssh.knownHostsFile", () => {
  const cp1 = { name: "cp1", role: "control-plane", address: host };
  const worker = { name: "worker1", address: "10.0.0.2" };
  function read(text, nodes, ssh: object = { knownHostsFile: "known_hosts" }) {
    fs.writeFileSync(file, text);
    return readStackConfig({ kubernetesVersion: "1.34.3", nodeSubnet: "10.0.0.0/24", nodes, ssh }, folder);
  }

  test("gives the very config that the same keys give inline, so moving them changes nothing", () => {
    const scanned = `${host} ${ecdsa}\n${host} ${key}\n`;
    expect(read(scanned, [cp1])).toEqual(read("", [{ ...cp1, hostKey: scanned }], {}));
  });

  test("is searched for what SSH dials, the bastion included, and loses to a node's own key", () => {
    const { nodes, ssh } = read(
      `jump.example.com ${ecdsa}\n[cp1.example.com]:2200 ${key}\n[10.0.0.2]:2222 ${key}`,
      [
        { ...cp1, sshAddress: "CP1.example.com", sshPort: 2200 },
        worker,
        { name: "w3", address: "10.0.0.3", hostKey: other },
      ],
      { knownHostsFile: file, port: 2222, bastion: { host: "jump.example.com" } },
    );
    expect([ssh.bastion, ...nodes!].map((machine) => machine!.hostKey)).toEqual([ecdsa, key, key, other]);
  });

  test("need not hold a lost node, and may revoke its key", () => {
    const text = `${host} ${key}\n@revoked * ${other}`;
    expect(read(text, [cp1, { ...worker, lost: true }]).nodes![1]!.hostKey).toMatch(/^ssh-ed25519 /);
    expect(read(text, [cp1, { ...worker, lost: true, hostKey: other }]).nodes![1]!.hostKey).toBe(other);
    expect(() => read(text, [cp1, { ...worker, hostKey: other }])).toThrow(/nodes\[1\].hostKey: .*Line 2 revokes/);
  });

  test("has its problems reported with all the others", () => {
    expect(() => read("", [cp1, { ...worker, sshPort: 2222, role: "boss" }])).toThrow(
      /nodes\[1\].role: [^]*nodes\[0\].hostKey: known_hosts: It has no key[^]*`ssh-keyscan -p 2222 10.0.0.2`/,
    );
    expect(() => read("", [cp1], { knownHostsFile: "typo" })).toThrow(`${folder}/typo: It cannot be read (ENOENT)`);
    expect(() => read("", [cp1], { bastion: { host: "jump" } })).toThrow(
      /ssh.bastion.hostKey: Missing[^]*nodes\[0\].hostKey: Missing. Set it, or set ssh.knownHostsFile/,
    );
  });
});
