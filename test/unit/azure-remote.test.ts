// The CLI's side of Run Command against scripted answers. Scripts run here in Bash, and the blob service is on loopback.
import { execFileSync } from "node:child_process";
import execa from "execa";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { inspect } from "node:util";
import { azureRemote } from "../../components/azure/remote";
import { azureKind } from "../../components/azure/kind";
import { azureRest, vmWithId } from "../../components/azure/remote/client";
import { removeLeftovers } from "../../components/azure/remote/leftovers";
import { isDown } from "../../components/azure/remote/machine";
import { readScript } from "../../components/hosts/scripts";
import { armProblems, armSchemasDir } from "../support/arm-schemas";

jest.mock("../../components/azure/remote/client", () => ({
  ...jest.requireActual("../../components/azure/remote/client"),
  polling: { updateIntervalInMs: 1 },
  azureRest: jest.fn(),
  vmWithId: jest.fn(),
}));

const onLinux = process.platform === "linux" ? describe : describe.skip;
const remote = () => azureRemote({ kind: "azure", vmId: "/vm/worker-1", transferAccountId: "/account" });
const folder = fs.mkdtempSync(path.join(os.tmpdir(), "bulkhead-test-"));

let commands: Map<string, any>;
/** Given before a command's real result. */
let views: object[];
let sent: any[];
let blob: Buffer | undefined;
let tamper: boolean;

const blobs = http.createServer(async (request, response) => {
  const body = await buffer(request);
  if (request.method === "PUT") blob = body;
  if (request.method === "PUT" && tamper) blob![0]! ^= 1;
  response.end(request.method === "GET" ? blob : undefined);
});

async function execute({ source, protectedParameters }) {
  const env = Object.fromEntries(protectedParameters.map(({ name, value }) => [name, value]));
  const { exitCode, stdout, stderr } = await execa("bash", ["-c", source.script], {
    env: { ...env, no_proxy: "*" },
    reject: false,
  });
  return { executionState: exitCode === 0 ? "Succeeded" : "Failed", exitCode, output: stdout, error: stderr };
}

async function storageAnswer(_method: string, url: string, body: any) {
  if (url.includes("ListServiceSas")) return { serviceSasToken: `sp=${body.signedPermission}` };
  const blob = `http://127.0.0.1:${(blobs.address() as any).port}/`;
  return { name: "files", properties: { primaryEndpoints: { blob } } };
}

const sdk = () => ({
  virtualMachines: { get: async () => ({ location: "eastus" }) },
  virtualMachineRunCommands: {
    listByVirtualMachine: () => [...commands].map(([name, command]) => ({ name, ...command })),
    async beginCreateOrUpdateAndWait(_group, _vm, name, command) {
      sent.push(command);
      commands.set(name, await execute(command));
    },
    getByVirtualMachine: async (_group, _vm, name) => ({ instanceView: views.shift() ?? commands.get(name) }),
    beginDeleteAndWait: async (_group, _vm, name) => commands.delete(name),
  },
});
let vm: any;

beforeAll(() => new Promise<void>((resolve) => blobs.listen(0, "127.0.0.1", resolve)));
beforeEach(() => {
  [commands, views, sent, blob, tamper] = [new Map(), [], [], undefined, false];
  vm = { client: sdk(), group: "group", name: "worker-1" };
  jest.mocked(vmWithId).mockResolvedValue(vm);
  jest.mocked(azureRest).mockImplementation(storageAnswer as any);
});
afterAll(() => {
  blobs.close();
  fs.rmSync(folder, { recursive: true });
});

describe("a run", () => {
  test("waits out the placeholder status, whose exit code is 0", async () => {
    views = [
      { executionState: "Unknown", exitCode: 0, output: "Unknown" },
      { executionState: "Running", exitCode: 0 },
    ];
    expect(await remote().run("echo late; exit 2")).toMatchObject({ exitCode: 2, stdout: "late" });
  });

  test.each([
    { executionState: "TimedOut", exitCode: 0 },
    { executionState: "Failed", exitCode: 0 },
    { executionState: "Failed", exitCode: -100 },
  ])("takes %j for no result, and still deletes the command", async (view) => {
    views = [view];
    await expect(remote().run("true")).rejects.toThrow(/worker-1 failed: The script did not run to its end/);
    expect(commands.size).toBe(0);
  });

  test("deletes what a killed run left, and neither a step nor another's run", async () => {
    const kept = ["bulkhead_step_1000_cc", `bulkhead_cli_${Date.now()}_aa`];
    for (const name of [...kept, "bulkhead_cli_1000_bb"]) commands.set(name, {});
    await remote().run("true");
    expect([...commands.keys()]).toEqual(kept);
  });

  test("deletes a command that Azure took and then failed, and passes on no more than the message", async () => {
    vm.client.virtualMachineRunCommands.beginCreateOrUpdateAndWait = async (_group, _vm, name, command) => {
      commands.set(name, {});
      throw Object.assign(new Error("InternalError"), { request: command });
    };
    const error = await remote()
      .run("true", { KEY: "s3cret" })
      .catch((thrown) => thrown);
    expect([error.message, commands.size]).toEqual(["Run Command on worker-1 failed: InternalError", 0]);
    expect(inspect(error, { depth: 9 })).not.toContain("s3cret");
  });

  test("outlasts operations that Azure cancels for a later one", async () => {
    const real = { ...vm.client.virtualMachineRunCommands };
    const cancelled = () => Promise.reject(new Error("Operation was canceled"));
    Object.assign(vm.client.virtualMachineRunCommands, {
      beginCreateOrUpdateAndWait: (...args) => real.beginCreateOrUpdateAndWait(...args).then(cancelled),
      beginDeleteAndWait: jest.fn(real.beginDeleteAndWait).mockImplementationOnce(cancelled),
    });
    expect([await remote().run("echo ran"), commands.size]).toMatchObject([{ stdout: "ran" }, 0]);
  });

  test("fails if its command cannot be deleted", async () => {
    vm.client.virtualMachineRunCommands.beginDeleteAndWait = () => Promise.reject(new Error("Conflict"));
    await expect(remote().run("true")).rejects.toThrow(/bulkhead_cli_\w+ stays on worker-1 .*Conflict/);
  });

  test("refuses a nameless setting, which Azure would paste into a shell", async () => {
    await expect(remote().run("true", { "": "; reboot" })).rejects.toThrow("cannot be named");
  });

  (armSchemasDir ? test : test.skip)("sends a body that Microsoft's schema accepts", async () => {
    await remote().run("true", { NAME: "value" });
    expect(armProblems("azure-native:compute:VirtualMachineRunCommandByVirtualMachine", sent[0])).toEqual([]);
  });
});

describe("leftovers", () => {
  beforeEach(() => {
    commands.set("node_abc", { parameters: [{ name: "BULKHEAD_STEP_ID" }], provisioningState: "Failed" });
    commands.set("bulkhead_step_1_aa", { provisioningState: "Succeeded" });
    commands.set("bulkhead_step_2_bb", { provisioningState: "Creating" });
    commands.set("somebody_elses", { provisioningState: "Succeeded" });
  });

  test("`verify` is told of the steps that have ended, a release's included", async () => {
    expect(await azureKind.leftovers!({ vmId: "" } as any)).toEqual([
      "the Run Command node_abc",
      "the Run Command bulkhead_step_1_aa",
    ]);
  });

  test("an `up` deletes every step's, and nobody else's", async () => {
    await removeLeftovers(vm, { ofSteps: true });
    expect([...commands.keys()]).toEqual(["somebody_elses"]);
  });
});

test.each([
  ["succeeded", "running", "succeeded", false],
  ["succeeded", "deallocated", undefined, true],
  ["succeeded", "stopping", "succeeded", true],
  ["succeeded", "running", "Unavailable", true],
  ["creating", "running", "Unavailable", false],
])("a VM that is %s and %s, with an agent in the state %s, is down: %s", async (built, power, agent, expected) => {
  vm.client.virtualMachines.instanceView = async () => ({
    statuses: [{ code: `ProvisioningState/${built}` }, { code: `PowerState/${power}` }],
    vmAgent: agent && { statuses: [{ code: `ProvisioningState/${agent}` }] },
  });
  expect(await isDown(vm)).toBe(expected);
});

onLinux.each(["upload", "download"] as const)("%s", (direction) => {
  const [source, target] = [`${folder}/${direction}-source`, `${folder}/${direction}-target`];
  const copy = () => (direction === "upload" ? remote().upload(target, source) : remote().download(source, target));
  beforeEach(() => {
    fs.writeFileSync(source, "a secret ".repeat(1000));
    fs.rmSync(target, { force: true });
  });

  test("is unreadable in storage and private on arrival", async () => {
    await copy();
    expect([blob!.length, blob!.includes("secret")]).toEqual([9000, false]);
    expect([fs.readFileSync(target, "utf8"), fs.statSync(target).mode & 0o777]).toEqual([
      "a secret ".repeat(1000),
      0o600,
    ]);
    expect(sent[0].protectedParameters).toContainEqual({
      name: "BLOB_URL",
      value: expect.stringContaining(direction === "upload" ? "?sp=r&" : "?sp=w&"),
    });
  });

  test("is refused if storage alters it", async () => {
    tamper = true;
    await expect(copy()).rejects.toThrow("altered on its way");
    expect(fs.existsSync(target)).toBe(false);
  });
});

onLinux("forgetting", () => {
  test("erases the secrets of a command that has started, and spares one that has not", () => {
    const config = `${folder}/Microsoft.CPlat.Core.RunCommandHandlerLinux-1.3.28/config`;
    const output = `${folder}/run-command-handler/download/started/0`;
    for (const directory of [config, output]) fs.mkdirSync(directory, { recursive: true });
    fs.writeFileSync(`${output}/stdout`, "");
    // As the agent writes it, with a script that mentions the same key.
    const script = JSON.stringify('grep "protectedSettings": "x"');
    const text = `{"publicSettings": ${script}, "protectedSettings": "MIIB+/==", "protectedSettingsCertThumbprint": "AB"}`;
    const files = ["started.0", "started.1", "waiting.0"].map((name) => `${config}/${name}.settings`);
    for (const file of files) fs.writeFileSync(file, text);

    execFileSync("bash", ["-c", readScript("azure/forget.sh"), "forget", folder]);
    const whole = JSON.parse(text);
    expect(files.map((file) => JSON.parse(fs.readFileSync(file, "utf8")))).toEqual([
      { ...whole, protectedSettings: null },
      whole,
      whole,
    ]);
  });
});
