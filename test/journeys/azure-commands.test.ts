// AzureHost, the CLI's way to a VM and the stand-in's own rules, on one VM with no cluster.
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { azureRemote } from "../../components/azure/remote";
import type { Remote } from "../../components/hosts/remote";
import { execOnHost, powerOff } from "../../lab";
import { azureResources, emptySubscription, pathWithLabAz } from "../../lab/plugins/azure-native";
import { put, remove } from "../../lab/plugins/azure-native/resource-manager";
import { LabStack } from "../../lab/pulumi";
import { payloadsLeftOnDisk, payloadsOnDisk } from "../support/azure-disk";
import { describeInLab } from "../support/cluster";

const host = "single-1";
const sh = async (script: string) => (await execOnHost(host, ["bash", "-c", script])).stdout;
/** What the steps have noted since it was last asked. */
const ran = () => sh("cat /root/ran; : >/root/ran");
const note = (text: string) => `echo "${text}" >>/root/ran`;

describeInLab("one VM on Azure", () => {
  let stack: LabStack;
  let remote: Remote;

  function up(steps: object, { fails = false } = {}) {
    stack.setConfig({ steps });
    return stack.run(["up", "--yes", "--skip-preview"]).then(({ exitCode, all }) => {
      if ((exitCode !== 0) !== fails) throw new Error(all);
      return all;
    });
  }

  beforeAll(async () => {
    process.env.PATH = pathWithLabAz();
    stack = await LabStack.open("azure-commands", {
      program: require.resolve("../support/programs/azure-one-machine.cjs"),
    });
    await up({});
    remote = azureRemote((await stack.outputs<any>()).access);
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

    test("a failed step fails the deployment, and a plain `up` runs it again", async () => {
      expect(await up(steps("s3cret-a"), { fails: true })).not.toContain("s3cret");
      expect(await ran()).toBe("once s3cret-a");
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
      expect(azureResources("runCommand")).toHaveLength(2);
    });

    test("payloads come back to the disk with each new command, and the timer erases them", async () => {
      await sh("systemctl stop bulkhead-forget.timer");
      await remote.run("true");
      expect(await payloadsOnDisk(host)).toEqual([
        expect.stringContaining("s3cret-b"),
        expect.stringContaining("s3cret-b"),
      ]);
      await sh("systemctl start bulkhead-forget.timer");
      await remote.run("true");
      expect(await payloadsLeftOnDisk(host)).toEqual([]);
      expect(await sh("grep -rl s3cret /var/lib/waagent /var/log /etc /run /tmp")).toBe("");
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
      expect(azureResources("runCommand")).toHaveLength(1);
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
