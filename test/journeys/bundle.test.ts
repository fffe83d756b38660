// How Bulkhead's scripts reach a host and take effect there, and the resources that go with them.
import execa from "execa";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { packageRoot } from "../../components/package-files";
import { LabStack } from "../../lab/pulumi";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { stateOf } from "../support/inspect";
import { copyCheckout } from "../support/scratch-checkout";
import { sshKeyPair } from "../support/ssh-key-pair";

const folder = "/usr/local/lib/bulkhead";
const [alice, bob] = [sshKeyPair(), sshKeyPair()];

describeInLab("the bundle", () => {
  let cluster: TestCluster;
  const copy = fs.mkdtempSync(path.join(os.tmpdir(), "bulkhead-newer-"));
  const script = (name) => path.join(copy, "components/scripts", name);
  const useProgramIn = (root) =>
    LabStack.open(cluster.stack.name, { program: path.join(root, "dist/stacks/index.js") });
  const keysOf = (account) => cluster.on("w1", `cat ~${account}/.ssh/authorized_keys`);
  const stateBytes = async () => JSON.stringify(await stateOf(cluster)).length;

  async function startsOf(host) {
    const started = (unit) => cluster.on(host, `systemctl show -P InvocationID ${unit}`);
    const units = ["kubelet", "containerd", "bulkhead-api"];
    return Object.fromEntries(await Promise.all(units.map(async (unit) => [unit, await started(unit)])));
  }

  async function restartedBy(work) {
    const before = await startsOf("w1");
    await work();
    const after = await startsOf("w1");
    return Object.keys(before).filter((unit) => before[unit] !== after[unit]);
  }

  beforeAll(async () => {
    copyCheckout(copy);
    fs.cpSync(path.join(packageRoot, "components/scripts"), script(""), { recursive: true });
    cluster = await TestCluster.create("bundle", ["cp1", "w1"], { authorizedKeys: { alice: [alice.publicKey] } });
    await cluster.up();
  });
  afterAll(async () => {
    fs.rmSync(copy, { recursive: true, force: true });
    await cluster?.dispose();
  });

  test("the same version in another folder changes nothing", async () => {
    await useProgramIn(copy);
    expect(await cluster.up("--expect-no-changes")).toEqual([]);
  });

  test("a newer one restarts only the service whose unit it changed, and leaves no old file", async () => {
    await cluster.on("w1", `touch ${folder}/dropped.sh`);
    fs.appendFileSync(script("host/bulkhead-api.service"), "[Service]\nEnvironment=NEWER=1\n");
    expect(await restartedBy(() => cluster.up())).toEqual(["bulkhead-api"]);
    await cluster.on("w1", "grep -qz NEWER=1 /proc/$(systemctl show -P MainPID bulkhead-api)/environ");
    expect(await cluster.on("w1", `ls ${folder}`)).not.toContain("dropped.sh");

    const host = fs.readFileSync(script("lib/host.sh"), "utf8");
    fs.writeFileSync(script("lib/host.sh"), host.replace("'[Service]' ", "'[Service]' Environment=NEWER=2 "));
    expect(await restartedBy(() => cluster.up())).toEqual(["kubelet"]);
    await cluster.on("w1", "grep -qz NEWER=2 /proc/$(systemctl show -P MainPID kubelet)/environ");
  });

  test("a script that was changed on a host is not run, and a repair puts it back", async () => {
    await cluster.on("w1", `sed -i '1i touch /root/tampered' ${folder}/step-keys.sh`);
    cluster.config.authorizedKeys.bob = [bob.publicKey];
    expect(await cluster.failedUp()).toMatch(/have been changed\. Set a new repair value/);
    expect((await cluster.bulkhead("verify")).all).toContain("step-keys.sh");
    cluster.config.repair = "scripts";
    await cluster.up();
    await cluster.on("w1", "test ! -e /root/tampered");
    expect(await keysOf("bob")).toContain(bob.blob);
  });

  test("an account that is no longer managed loses its keys, and an account costs little state", async () => {
    const before = await stateBytes();
    delete cluster.config.authorizedKeys.bob;
    expect((await cluster.up()).sort()).toEqual(["cp1-keys", "w1-keys"]);
    expect([await keysOf("alice"), await keysOf("bob")]).toEqual([expect.stringContaining(alice.blob), ""]);
    expect(before - (await stateBytes())).toBeLessThan(2 * 1000);

    delete cluster.config.authorizedKeys;
    await cluster.up();
    expect(await keysOf("alice")).toBe("");
  });

  test("a host of another cluster is refused in a few words that name its owner", async () => {
    const other = await TestCluster.create("stranger", []);
    other.config.nodes = [{ ...cluster.node("w1"), name: "thief", role: "control-plane" }];
    const message = await other.failedUp().finally(() => other.dispose());
    const { clusterId } = (await cluster.outputs()).inventory;
    expect(message).toContain(`it is bundle-w1 of cluster ${clusterId} (stack bulkhead/bundle)`);
    expect(message).not.toMatch(/as_root|scrub\.sh/);
  });

  test("changing to an SSH agent wipes nothing, and a node that leaves is then reset", async () => {
    const socket = path.join(copy, "agent");
    const agent = execa("ssh-agent", ["-D", "-a", socket], { reject: false });
    const env = { SSH_AUTH_SOCK: socket };
    const up = async () =>
      expect(await cluster.pulumi(["up", "--yes", "--skip-preview"], env)).toMatchObject({ exitCode: 0 });
    try {
      await eventually(() => execa("ssh-add", ["-"], { env, input: cluster.config.ssh.privateKey }), 10);
      delete cluster.config.ssh.privateKey;
      expect(await restartedBy(up)).toEqual([]);
      expect(await cluster.readyNodes()).toEqual(["cp1", "w1"]);
      cluster.drop("w1");
      await up();
    } finally {
      agent.kill();
    }
    expect(await cluster.on("w1", `find /etc/kubernetes /etc/bulkhead ${folder} -type f 2>/dev/null; true`)).toBe("");
  });
});
