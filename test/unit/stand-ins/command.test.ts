import execa from "execa";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { ResourceStack } from "../../support/stand-ins/resource-stack";
import { ecdsaKey, freePort, startSshServer } from "../../support/stand-ins/ssh-server";

const key = ecdsaKey();
const folder = fs.mkdtempSync(path.join(os.tmpdir(), "command-"));
const journal = (name: string) => fs.readFileSync(path.join(folder, name), "utf8").trim().split("\n");
let host: Awaited<ReturnType<typeof startSshServer>>;
let bastion: typeof host;
let stack: ResourceStack;

const login = (server = host) => ({
  host: "127.0.0.1",
  port: server.port,
  hostKey: server.hostKey,
  privateKey: key.sec1,
  dialErrorLimit: 1,
});
const command = (args: object, connection: object = {}, options?: object) => ({
  type: "command.remote.Command",
  args: { connection: { ...login(), ...connection }, ...args },
  options,
});

beforeEach(async () => {
  host = await startSshServer(key.parsed, folder);
  bastion = await startSshServer(key.parsed, folder, { acceptEnv: true });
  stack = await ResourceStack.open("command");
});
afterEach(async () => {
  host.close();
  bastion.close();
  await stack.stack.remove();
});
afterAll(() => fs.rmSync(folder, { recursive: true }));

test("a command gets its stdin, and reaches its host directly, through a bastion or by an agent", async () => {
  const socket = path.join(folder, "agent");
  const agent = execa("ssh-agent", ["-D", "-a", socket], { reject: false });
  try {
    await once(agent.stdout!, "data");
    await execa("ssh-add", ["-"], { input: key.sec1, env: { SSH_AUTH_SOCK: socket } });
    const shown = await stack.up({
      streams: command({ create: "printf 'é\\n\\n'; echo warned >&2" }),
      secret: command({ create: "wc -c", stdin: { $secret: "hush".repeat(25_000) } }),
      quiet: command({ create: "echo unlogged", logging: "none" }),
      tunnelled: command({ create: "echo through" }, { proxy: login(bastion) }),
      agent: command({ create: "echo agent" }, { privateKey: undefined, agentSocketPath: socket }),
      pkcs8: command({ create: "echo pkcs8" }, { privateKey: key.pkcs8 }),
      knownHosts: command(
        { create: "echo pinned" },
        { hostKey: `# note\nnode ${host.hostKey} x\r\n${bastion.hostKey}` },
      ),
      idle: command({}, { port: await freePort() }),
    });
    expect(shown).toContain("warned");
    expect(shown).not.toContain("unlogged");
  } finally {
    agent.kill();
  }

  expect(await stack.state()).toMatchObject({
    streams: { stdout: "é\n", stderr: "warned" },
    secret: { stdout: expect.stringMatching(/^ *100000$/) },
    quiet: { stdout: "unlogged" },
    tunnelled: { stdout: "through" },
    agent: { stdout: "agent" },
    pkcs8: { stdout: "pkcs8" },
    knownHosts: { stdout: "pinned" },
    idle: { stdout: "", stderr: "" },
  });
  expect(bastion.seen.forwards).toEqual([host.port]);
  const stored = await stack.stateAsStored();
  expect(stored).not.toMatch(/hushhush|PRIVATE KEY/);
  expect(stored).toContain('100000"');
});

test("only triggers replace, an update falls back on create, and a delete runs as it was stored", async () => {
  const logged = (name: string, args: object, connection?: object, options?: object) =>
    command(
      {
        create: `echo create $(cat) >>${name}; echo made`,
        delete: `echo delete $(cat) >>${name}`,
        addPreviousOutputInEnv: false,
        ...args,
      },
      connection,
      options,
    );
  const echoPrevious = { create: "echo first", update: 'echo "after $PULUMI_COMMAND_STDOUT"' };
  const version = (stdin: string) => ({
    again: logged("again", { stdin }),
    noOp: logged("noOp", { stdin, update: "true" }),
    empty: logged("empty", { stdin, update: "" }),
    moved: logged("moved", {}, stdin === "1" ? {} : login(bastion)),
    late: logged("late", { stdin, triggers: [stdin], update: "true" }),
    early: logged("early", { stdin, triggers: [{ $secret: stdin }] }, {}, { deleteBeforeReplace: true }),
    concealed: command({ create: "true", stdin: stdin === "1" ? "same" : { $secret: "same" } }),
    same: logged("same", { triggers: [1] }),
    reader: logged("reader", { stdin: "${again.stdout}" }),
    accepted: command({ ...echoPrevious, stdin }, login(bastion)),
    refused: command({ ...echoPrevious, stdin }),
  });
  await stack.up({ ...version("1"), dropped: logged("dropped", { stdin: "1" }) });

  const dialled = host.seen.connections;
  expect((await stack.plan(version("2"))).operations).toEqual({
    again: "update",
    noOp: "update",
    empty: "update",
    moved: "update",
    late: "create-replacement delete-replaced",
    early: "delete-replaced create-replacement",
    reader: "update",
    concealed: "update",
    accepted: "update",
    refused: "update",
  });
  expect((await stack.stack.run(["refresh", "--yes", "--skip-preview", "--expect-no-changes"])).exitCode).toBe(0);
  expect(host.seen.connections).toBe(dialled);

  expect(await stack.up(version("2"))).toContain("Unable to set 'PULUMI_COMMAND_STDOUT'");
  const names = ["again", "noOp", "empty", "moved", "late", "early", "same", "reader", "dropped"];
  expect(Object.fromEntries(names.map((name) => [name, journal(name)]))).toEqual({
    again: ["create 1", "create 2"],
    noOp: ["create 1"],
    empty: ["create 1"],
    moved: ["create", "create"],
    late: ["create 1", "create 2", "delete 1"],
    early: ["create 1", "delete 1", "create 2"],
    same: ["create"],
    reader: ["create made"],
    dropped: ["create 1", "delete 1"],
  });
  expect(await stack.state()).toMatchObject({
    noOp: { stdout: "" },
    accepted: { stdout: "after first" },
    refused: { stdout: "after " },
  });
});

test("failures read as the official provider's do, and leave no state", async () => {
  const closed = await freePort();
  const run = { create: "true" };
  const resources = {
    exit: command({ create: "echo 'out\"'; exit 3", stdin: "unshown", logging: "none" }),
    killed: command({ create: "kill -TERM $$" }),
    cut: command({ create: "hang up" }),
    closed: command(run, { port: closed, dialErrorLimit: 2 }),
    impostor: command(run, { hostKey: bastion.hostKey }),
    fingerprint: command(run, { hostKey: "SHA256:abc" }),
    stranger: command(run, { privateKey: ecdsaKey().sec1 }),
    keyPath: command(run, { privateKey: "id_ecdsa" }),
    needlessPassword: command(run, { privateKeyPassword: "" }),
    staleAgent: command(run, { agentSocketPath: path.join(folder, "gone") }),
    bastionImpostor: command(run, { proxy: { ...login(bastion), hostKey: host.hostKey } }),
    behindBastion: command(run, { port: closed, proxy: login(bastion) }),
    strangerBehindBastion: command(run, { privateKey: ecdsaKey().sec1, proxy: login(bastion) }),
  };
  const errors = await stack.errors(resources);
  const has = expect.stringContaining;
  expect(errors).toMatchObject({
    exit: has('Process exited with status 3: running "echo \'out\\"\'; exit 3":\nout"'),
    killed: has("Process exited with status 143 from signal TERM"),
    cut: has("wait: remote command exited without exit status or exit signal"),
    closed: has(`after 2 failed attempts: dial tcp 127.0.0.1:${closed}: connect: connection refused`),
    impostor: has("after 1 failed attempts: ssh: handshake failed: ssh: host key mismatch"),
    fingerprint: has("failed to parse host key: ssh: no key found"),
    stranger: has("ssh: handshake failed: ssh: unable to authenticate, attempted methods [none publickey]"),
    keyPath: has("ssh: no key found"),
    needlessPassword: has("ssh: not an encrypted key"),
    staleAgent: has(`dial unix ${folder}/gone: connect: no such file or directory`),
    bastionImpostor: has("proxy: after 1 failed attempts: ssh: handshake failed: ssh: host key mismatch"),
    behindBastion: has("proxy: after 1 failed attempts: ssh: rejected: connect failed"),
    strangerBehindBastion: has("proxy: after 1 failed attempts: ssh: handshake failed: EOF"),
  });
  expect(errors.exit).not.toContain("unshown");
  expect(bastion.seen.forwards.sort()).toEqual([closed, closed, host.port].sort());
  expect(Object.keys(await stack.state()).filter((name) => name in resources)).toEqual([]);
});

test("a stray field in the connection makes the engine print the private key", async () => {
  const { exitCode, all } = await stack.run({ stray: command({ create: "true" }, { name: "node" }) }, ["preview"]);
  expect(exitCode).not.toBe(0);
  expect(all).toContain("Unrecognized field 'name'");
  expect(all).toContain("PRIVATE KEY");
});

// The official provider would never come back.
(process.env.BULKHEAD_STAND_INS === "1" ? test : test.skip)("a logged line over 64 KiB is an error", async () => {
  const create = "printf %070000d 0";
  const errors = await stack.errors({ logged: command({ create }), unlogged: command({ create, logging: "none" }) });
  expect(errors.logged).toContain("the official provider hangs");
  expect(errors.unlogged).toBeUndefined();
});

test("a killed `up` keeps what it had made", async () => {
  const first = command({ create: "echo done" });
  const second = command({ create: "touch started; sleep 2" }, {}, { dependsOn: ["${first}"] });
  stack.stack.setConfig({ resources: Object.entries({ first, second }) });
  const up = stack.stack.run(["up", "--yes", "--skip-preview"]);
  while (!fs.existsSync(path.join(folder, "started")) && up.exitCode === null)
    await new Promise((go) => setTimeout(go, 50));
  up.kill("SIGKILL");
  await up;

  const state = await stack.state();
  expect(state.first.stdout).toBe("done");
  expect(state.second).toBeUndefined();
});
