import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import fc from "fast-check";
import { AgentProtocol, type ParsedKey, Server, utils } from "ssh2";
import sshpk from "sshpk";
import { withRemote } from "../../../cli/remote";
import type { SshAccess } from "../../../components/plan/inventory";
import { temporaryFolder } from "./fixtures";

const folder = temporaryFolder();
const newKey = (type: "ed25519" | "ecdsa" = "ed25519") => {
  const key = sshpk.generatePrivateKey(type as "ecdsa");
  return { private: key.toString("openssh"), public: key.toPublic().toString("ssh") };
};
const [hostKey, otherTypeHostKey, login] = [newKey(), newKey("ecdsa"), newKey()];
let seen: { connections: number; logins: number; commands: string[] };

/** Runs `bash -s` on this machine, and forwards to itself alone, so that it can be its own bastion. */
const server = new Server({ hostKeys: [hostKey.private, otherTypeHostKey.private] }, (client) => {
  seen.connections++;
  client
    .on("error", () => {})
    .on("authentication", (context) => {
      seen.logins++;
      const known = context.method === "publickey" && login.public.includes(context.key.data.toString("base64"));
      return known ? context.accept() : context.reject();
    })
    .on("tcpip", (accept, reject, { destPort }) => {
      if (destPort !== access().port) return reject();
      const channel = accept();
      channel.pipe(net.connect(destPort, "127.0.0.1").on("error", () => {})).pipe(channel);
    })
    .on("session", (accept) =>
      accept().on("exec", (start, _, { command }) => {
        seen.commands.push(command);
        const [channel, bash] = [start(), spawn("bash", ["-s"])];
        channel.pipe(bash.stdin.on("error", () => {}));
        bash.stdout.pipe(channel, { end: false });
        bash.stderr.pipe(channel.stderr, { end: false });
        bash.on("close", (code) => {
          if (code === null) return client.end();
          channel.write("", () => {
            channel.exit(code);
            channel.end();
          });
        });
      }),
    );
});

const access = (changes: Partial<SshAccess> = {}): SshAccess => ({
  kind: "ssh",
  host: "127.0.0.1",
  port: (server.address() as net.AddressInfo).port,
  user: "root",
  hostKey: hostKey.public,
  privateKey: login.private,
  ...changes,
});
const run = (script: string, changes?: Partial<SshAccess>) =>
  withRemote(access(changes), (remote) => remote.run(script));

beforeAll((done) => void server.listen(0, "127.0.0.1", done));
afterAll(() => void server.close());
beforeEach(() => void (seen = { connections: 0, logins: 0, commands: [] }));

test("a failing script is a result", async () => {
  expect(await run("cat; echo out; echo err >&2; exit 3")).toEqual({ exitCode: 3, stdout: "out\n", stderr: "err\n" });
});

test("a dropped connection is not", async () => {
  await expect(run("echo part; kill -KILL $$")).rejects.toThrow("cut off");
});

test("any setting arrives as it was, and never on the command line", async () => {
  const text = fc.array(fc.constantFrom(..."'\"`$()\\\n\r !;.*aé")).map((characters) => characters.join(""));
  await withRemote(access({ user: "admin" }), (remote) =>
    fc.assert(
      fc.asyncProperty(text, async (VALUE) => (await remote.run('printf %s "$VALUE"', { VALUE })).stdout === VALUE),
      { seed: 1, numRuns: 20 },
    ),
  );
  expect([...new Set(seen.commands)]).toEqual(["sudo -n -H bash -s"]);
  expect(seen.connections).toBe(1);
});

test("the pinned key is asked for, whatever its type", async () => {
  expect((await run("true", { hostKey: ` ${otherTypeHostKey.public}\r\n` })).exitCode).toBe(0);
});

test("without a key the agent is asked, and without an agent nothing is dialled", async () => {
  jest.replaceProperty(process, "env", { PATH: process.env.PATH });
  await expect(run("true", { privateKey: undefined })).rejects.toThrow("SSH_AUTH_SOCK is not set");
  expect(seen.connections).toBe(0);

  const key = utils.parseKey(login.private) as ParsedKey;
  const agent = net.createServer((socket) => {
    const protocol = new AgentProtocol(false);
    protocol.on("identities", (request) => protocol.getIdentitiesReply(request, [key]));
    protocol.on("sign", (request, _, data) => protocol.signReply(request, key.sign(data)));
    socket.pipe(protocol).pipe(socket);
  });
  process.env.SSH_AUTH_SOCK = path.join(folder, "agent");
  await new Promise<void>((listening) => agent.listen(process.env.SSH_AUTH_SOCK, listening));
  await expect(run("true", { privateKey: undefined }).finally(() => agent.close())).resolves.toMatchObject({
    exitCode: 0,
  });
  jest.restoreAllMocks();
});

test("another host key is refused before any login", async () => {
  await expect(run("true", { hostKey: newKey().public })).rejects.toThrow("not the one that the stack pins");
  expect(seen).toMatchObject({ connections: 1, logins: 0 });
});

test("a refused key is tried once, however many calls follow", async () => {
  await withRemote(access({ privateKey: newKey().private }), async (remote) => {
    await expect(remote.run("true")).rejects.toThrow("authentication");
    await expect(remote.run("true")).rejects.toThrow("authentication");
  });
  expect(seen).toMatchObject({ connections: 1, logins: 1 });
});

test("nodes share one login to their bastion, and one refusal", async () => {
  await Promise.all([1, 2, 3].map(() => run("true", { bastion: access() })));
  expect(seen.connections).toBe(4);
  const bastion = access({ privateKey: newKey().private });
  await Promise.all([1, 2, 3].map(() => expect(run("true", { bastion })).rejects.toThrow("authentication")));
  expect(seen.connections).toBe(5);
});

test("a host that the bastion cannot reach is named", async () => {
  await expect(run("true", { port: 1, bastion: access() })).rejects.toThrow("The bastion cannot reach 127.0.0.1:1");
});

(process.platform === "linux" ? test : test.skip)("files travel whole and private", async () => {
  const [source, there, back] = ["source", "new folder/it's there", "back"].map((name) => path.join(folder, name));
  fs.writeFileSync(source, randomBytes(5_000_000));
  await withRemote(access(), async (remote) => {
    await remote.upload(there, source);
    await remote.download(there, back);
    await expect(remote.download(`${there}-not`, `${back}-not`)).rejects.toThrow("No such file");
    await expect(remote.upload(`${source}/below-a-file`, source)).rejects.toThrow("Could not write");
  });
  expect(fs.readFileSync(back).equals(fs.readFileSync(source))).toBe(true);
  expect([there, back].map((file) => fs.statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
});
