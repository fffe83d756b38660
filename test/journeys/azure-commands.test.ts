// AzureHost, the CLI's way to a VM and the stand-in's own rules, on one VM with no cluster.
import execa from "execa";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { packageRoot } from "../../components/package-files";
import { execOnHost, powerOff } from "../../lab";
import { azureResources, emptySubscription, labAzureEnv } from "../../lab/plugins/azure-native";
import { put, remove } from "../../lab/plugins/azure-native/resource-manager";
import { LabStack } from "../../lab/pulumi";
import { payloadsOnDisk } from "../support/azure-disk";
import { describeInLab, eventually } from "../support/cluster";
import { killPulumi } from "../support/interruptions";

const host = "single-1";
const sh = async (script: string) => (await execOnHost(host, ["bash", "-c", script])).stdout;
/** What the steps have noted since it was last asked. */
const ran = () => sh("cat /root/ran; : >/root/ran");
const note = (text: string) => `echo "${text}" >>/root/ran`;

describeInLab("one VM on Azure", () => {
  let stack: LabStack;
  let access;

  async function call(method: string, ...args: unknown[]) {
    const driver = require.resolve("../support/programs/azure-remote.cjs");
    const { stdout } = await execa("node", [driver, JSON.stringify(access), method, JSON.stringify(args)]);
    const { result, error } = JSON.parse(stdout);
    if (error) throw new Error(error);
    return result;
  }
  const remote: any = Object.fromEntries(["run", "upload", "download"].map((name) => [name, call.bind(null, name)]));

  function up(steps: object, { fails = false } = {}) {
    stack.setConfig({ steps });
    return stack.run(["up", "--yes", "--skip-preview"]).then(({ exitCode, all }) => {
      if ((exitCode !== 0) !== fails) throw new Error(all);
      return all;
    });
  }

  beforeAll(async () => {
    await emptySubscription();
    Object.assign(process.env, await labAzureEnv());
    stack = await LabStack.open("azure-commands", {
      program: require.resolve("../support/programs/azure-one-machine.cjs"),
    });
    await up({});
    ({ access } = await stack.outputs<any>());
  });

  afterAll(async () => {
    await emptySubscription();
    await stack.remove();
  });

  describe("AzureHost", () => {
    const steps = (secret: string, id = "found") => ({
      first: { id, once: true, script: `${note("once $(<key)")}; test -e /root/mended`, files: { key: secret } },
      second: {
        script: `${note("every $(<key) [$EMPTY] ${BULKHEAD_PAYLOAD-unset}")}`,
        files: { key: secret },
        settings: { EMPTY: "" },
      },
    });

    test("a failed step leaves no command, and runs again though a refresh came between", async () => {
      expect(await up(steps("s3cret-a"), { fails: true })).not.toContain("s3cret");
      expect(await ran()).toBe("once s3cret-a");
      expect(azureResources("runCommand")).toEqual([]);
      expect(await stack.run(["refresh", "--yes", "--skip-preview"])).toMatchObject({ exitCode: 0 });
      await sh("touch /root/mended");
      await up(steps("s3cret-a"));
      expect(await ran()).toBe("once s3cret-a\nevery s3cret-a [] unset");
    });

    test("nothing runs when nothing changed", async () => {
      await up(steps("s3cret-a"));
      expect(await ran()).toBe("");
    });

    test("a change to a secret alone runs a step, but one that runs once waits for a new id", async () => {
      await up(steps("s3cret-b"));
      expect(await ran()).toBe("every s3cret-b [] unset");
      await up(steps("s3cret-b", "found_again"));
      expect(await ran()).toBe("once s3cret-b");
      expect(azureResources("runCommand")).toEqual([]);
    });

    test("a failed update is not forgotten by a refresh", async () => {
      const failing = { ...steps("s3cret-b", "found_again"), second: { script: `${note("tried")}; exit 4` } };
      await up(failing, { fails: true });
      await stack.run(["refresh", "--yes", "--skip-preview"]);
      expect(await up(failing, { fails: true })).toContain("The step on single-1 ended with status");
      expect(await ran()).toBe("tried\ntried");
    });

    test("a killed `up` leaves its command, which is found, and goes with the next though that runs no step", async () => {
      const before = steps("s3cret-b", "found_again");
      stack.setConfig({
        steps: { ...before, second: { script: `${note("begun")}; sleep 4`, files: { key: "s3cret-c" } } },
      });
      const killed = stack.run(["up", "--yes", "--skip-preview"]);
      await eventually(async () => expect(await ran()).toBe("begun"));
      await killPulumi({ stack, pulumi: (args) => stack.run(args) }, killed);
      await eventually(async () =>
        expect(await call("leftovers")).toEqual([expect.stringContaining("bulkhead_step_")]),
      );
      await remote.run("true");
      expect(await payloadsOnDisk(host)).toEqual([expect.stringContaining("s3cret-c")]);

      await up(before);
      expect([await ran(), await call("leftovers"), await payloadsOnDisk(host)]).toEqual(["", [], []]);
      expect(await sh("grep -rl s3cret /var/lib/waagent /var/log /etc /run /tmp")).toBe("");
    });

    test("a step does not run if its secrets cannot be erased from the disk", async () => {
      await sh("mv /usr/bin/shred /usr/bin/shred.off");
      expect(await up({ third: { script: note("third") } }, { fails: true })).toContain("shred");
      await sh("mv /usr/bin/shred.off /usr/bin/shred");
      expect(await ran()).toBe("");
    });

    test("removing a step runs nothing, and adding it back runs it", async () => {
      await up({});
      expect([await ran(), azureResources("runCommand")]).toEqual(["", []]);
      await up({ second: steps("s3cret-b").second });
      expect(await ran()).toBe("every s3cret-b [] unset");
    });

    test("the VM has no key, its own included", async () => {
      expect(await sh("id -un azureuser; cat /root/.ssh/authorized_keys* /home/*/.ssh/authorized_keys*")).toBe(
        "azureuser",
      );
    });
  });

  describe("the CLI", () => {
    test("gets a script's output and status, and leaves no command", async () => {
      const result = await remote.run('printf %s "$TEXT"; echo sorry >&2; exit 3', { TEXT: "a 'b'\n$(c)" });
      expect(result).toEqual({ exitCode: 3, stdout: "a 'b'\n$(c)", stderr: "sorry\n" });
      expect(azureResources("runCommand")).toEqual([]);
    });

    test("gets the result of a script whose operation a write to the VM overtakes", async () => {
      const running = remote.run(`${note("begun")}; sleep 8; echo ended`);
      await eventually(async () => expect(await ran()).toBe("begun"));
      const write = `require("./dist/components/azure/remote/client").vmWithId(process.argv[1]).then(({ client, group, name }) =>
        client.virtualMachines.beginCreateOrUpdateAndWait(group, name, { location: "", storageProfile: { dataDisks: [] } }))`;
      await execa("node", ["-e", write, access.vmId], { cwd: packageRoot });
      expect(await running).toMatchObject({ exitCode: 0, stdout: "ended\n" });
    });

    test("moves a file of 3 MB there and back", async () => {
      const folder = fs.mkdtempSync(path.join(os.tmpdir(), "bulkhead-test-"));
      const content = randomBytes(3_000_000);
      fs.writeFileSync(`${folder}/sent`, content);
      await remote.upload("/root/new folder/file", `${folder}/sent`);
      expect(await sh("stat -c '%a %s' '/root/new folder/file'")).toBe("600 3000000");
      await remote.download("/root/new folder/file", `${folder}/back`);
      expect(fs.readFileSync(`${folder}/back`).equals(content)).toBe(true);
      await expect(remote.download("/root/absent", `${folder}/back`)).rejects.toThrow(/No such file/);
      fs.rmSync(folder, { recursive: true });
    });
  });

  describe("the stand-in has Azure's traps", () => {
    const vm = () => azureResources("virtualMachine")[0]!;
    const idOf = (name: string) => `${vm().id}/runCommands/${name}`;
    const command = (name: string, script: string, more = {}) =>
      put("runCommand", idOf(name), { runCommandName: name, source: { script }, ...more });

    test("an empty parameter is dropped", async () => {
      await command("empty", note("${A-unset} $B"), {
        parameters: [
          { name: "A", value: "" },
          { name: "B", value: "b" },
        ],
      });
      expect(await ran()).toBe("unset b");
    });

    test("an identical update does not run, and neither does a name that was used before", async () => {
      await command("again", note("one"));
      await command("again", note("one"));
      await command("again", note("two"));
      await remove(idOf("again"));
      await command("again", note("three"));
      expect(await ran()).toBe("one\ntwo");
    });

    test("a failure is hidden without the flag", async () => {
      const hidden = await command("hidden", "exit 1");
      const shown = await command("shown", "exit 1", { treatFailureAsDeploymentFailure: true });
      expect([hidden, shown].map(({ outputs }) => outputs.provisioningState)).toEqual(["Succeeded", "Failed"]);
      await expect(remote.run("true")).rejects.toThrow("shown has failed");
    });

    test("a new subscription has no room in westeurope, nor for an eleventh vCPU", async () => {
      const { id, inputs } = vm();
      await expect(put("resourceGroup", "/group", { location: "westeurope" })).rejects.toThrow("new customers");
      const large = { ...inputs, hardwareProfile: { vmSize: "Standard_D16s_v5" } };
      await expect(put("virtualMachine", `${id}b`, large)).rejects.toThrow("2 are in use, and this needs 16");
    });

    test("a rule's ranges may not overlap, and a group takes one change at a time", async () => {
      const [{ id, inputs }] = azureResources("securityRule") as any;
      const rule = (priority, more = {}) => put("securityRule", id + priority, { ...inputs, priority, ...more });
      await expect(rule(900, { sourceAddressPrefixes: ["10.0.0.0/8", "10.1.0.0/16"] })).rejects.toThrow("Overlapping");
      const both = await Promise.allSettled([rule(901), rule(902)]);
      expect(both.map((one: any) => one.reason?.code ?? "").sort()).toEqual(["", "RetryableError"]);
    });

    test("osProfile cannot change", async () => {
      const { id, inputs } = vm();
      const changed = { ...inputs, osProfile: { ...inputs.osProfile, customData: "" } };
      await expect(put("virtualMachine", id, changed)).rejects.toThrow("PropertyChangeNotAllowed");
    });
  });

  test("a stopped VM is unreachable, and is destroyed all the same", async () => {
    await powerOff(host);
    await expect(remote.run("true")).rejects.toThrow(/single-1 failed: .*not running/);
    expect(await stack.run(["destroy", "--yes", "--skip-preview"])).toMatchObject({ exitCode: 0 });
    expect(azureResources("resourceGroup")).toEqual([]);
  });
});
