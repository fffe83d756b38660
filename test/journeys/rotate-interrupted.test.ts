import path from "node:path";
import { powerOff } from "../../lab";
import { brief, describeInLab, eventually, TestCluster } from "../support/cluster";
import { storedSecret } from "../support/inspect";
import { hasEnded, killPulumi } from "../support/interruptions";
import { loseControlPlanes, restore } from "../support/restore";
import { makeAuthority, makeIntermediate, rootsOn, steal, whatGetsIn } from "../support/trust";
import { secret, secretValue } from "../support/workloads";

describeInLab("rotating a user's own CA, with kills, a dead worker, shed keys and a restore", () => {
  let cluster, loot, lostAddress, firstCa, nextCa;
  const backupFile = (name) => path.join(cluster.stack.dir, `${name}.tgz`);
  const backUp = async (name) =>
    expect(await cluster.bulkhead("backup", "--force", backupFile(name))).toMatchObject({ exitCode: 0 });
  const askForRotation = () => Object.assign(cluster.config, { ca: nextCa, trust: { generation: 2 } });

  /** Kills Pulumi, and the step with it, once the command succeeds on that host. */
  async function killWhen(host, command) {
    const up = cluster.tryUp();
    while ((await cluster.tryOn(host, `sleep 0.3; ${command}`)).exitCode !== 0) {
      if (hasEnded(up)) throw new Error(`The up ended first:\n${brief((await up).all)}`);
    }
    await cluster.tryOn(host, "systemctl kill -s KILL 'bulkhead-step*'");
    await killPulumi(cluster, up);
  }

  beforeAll(async () => {
    firstCa = await makeAuthority("own-ca");
    cluster = await TestCluster.create("rot", ["cp1", "w1", "w2"], { ca: firstCa });
    nextCa = await makeIntermediate("own-ca", cluster.stack.dir);
    await cluster.up();
    await cluster.apply(secret("kept"));
    await backUp("first-key");
    cluster.config.encryptionKey = 2;
    await cluster.up();
    await backUp("second-key");
    loot = await steal(cluster, "cp1", "w1");
  });
  afterAll(() => cluster?.dispose());

  test("a rotation that keeps the CA, or sheds a key in use, is refused at preview", async () => {
    expect(await cluster.refusal((config) => (config.trust = { generation: 2 }))).toContain("would revoke nothing");
    const both = { encryptionKey: 3, trust: { oldestEncryptionKey: 3 } };
    expect(await cluster.refusal((config) => Object.assign(config, both))).toContain("still under key 2");
  });

  test("killed while it adds the new roots, it can be taken back", async () => {
    askForRotation();
    await killWhen("cp1", "[[ $(grep -c BEGIN /etc/kubernetes/pki/sa.pub) == 2 ]]");
    Object.assign(cluster.config, { ca: firstCa, trust: {} });
    await cluster.up();
    expect(await rootsOn(cluster, "cp1")).toBe(1);
    const published = await cluster.get("-n", "kube-system", "configmap", "extension-apiserver-authentication");
    expect(published.data["client-ca-file"].match(/BEGIN/g)).toHaveLength(1);
    expect(await cluster.readyNodes()).toEqual(["cp1", "w1", "w2"]);
  });

  test("killed once it issues from them, it cannot", async () => {
    askForRotation();
    await killWhen("cp1", "[[ $(grep -c BEGIN /etc/kubernetes/pki/apiserver.crt) == 2 ]]");
    const back = { ca: firstCa, trust: {} };
    expect(await cluster.refusal((config) => Object.assign(config, back))).toContain("would cut members off");
  });

  test("killed while a worker has no certificate, and with another dead, it keeps the old roots and names that one", async () => {
    await powerOff(cluster.name("w2"));
    await killWhen("w1", "[[ -L /etc/kubernetes/bootstrap-kubelet.conf ]]");
    expect(await cluster.failedUp()).toContain(`still depend on them: ${cluster.name("w2")}.`);
    expect(await rootsOn(cluster, "cp1")).toBe(2);
    expect((await cluster.bulkhead("verify")).all).toMatch(/rotation of trust/i);
    expect(await whatGetsIn(cluster, "cp1", loot, { controlPlanes: ["cp1"], kubelets: [] })).toContain(
      "node at cp1:6443/api",
    );
  });

  test("killed while it drops the old roots, it finishes, and the loot is refused", async () => {
    cluster.node("w2").lost = true;
    lostAddress = cluster.node("w2").address;
    await killWhen("cp1", "[[ $(grep -c BEGIN /etc/kubernetes/pki/ca.crt) == 1 ]]");
    await cluster.up();
    expect(await whatGetsIn(cluster, "cp1", loot, { controlPlanes: ["cp1"], kubelets: ["cp1", "w1"] })).toEqual([]);
    await cluster.expectSound();
  });

  test("a control plane that joins later serves clients that know the old CA alone, while a key is shed", async () => {
    cluster.drop("w2");
    await cluster.add(["cp2"]);
    cluster.config.trust.oldestEncryptionKey = 2;
    await cluster.up();
    expect(cluster.transcript).toMatch(/Backups from before key 2 took over, at 20\S+, will no longer restore/);
    expect(await cluster.on("cp1", "grep -o 'key[0-9]$' /etc/kubernetes/api-server/encryption.yaml")).toBe("key2");
    expect(await storedSecret(cluster, "cp1", "kept")).toMatch(/^k8s:enc:secretbox:v1:key2:/);
    const asOldClient = `curl -fsS --cacert /dev/stdin https://${cluster.node("cp2").address}:6443/livez`;
    expect(await cluster.on("w1", asOldClient, firstCa.certPem)).toBe("ok");
  });

  test("a backup from before the rotation restores, and one under the shed key says what it needs", async () => {
    await loseControlPlanes(cluster, ["cp3"]);
    expect((await cluster.bulkhead("restore", backupFile("first-key"), "--yes")).all).toContain(
      "needs encryption key 1",
    );
    await restore(cluster, backupFile("second-key"));
    await eventually(async () => expect(await cluster.readyNodes()).toEqual(["cp3", "w1"]));
    expect(await secretValue(cluster, "kept")).toBe("value");
    // The backup has w2, which was lost since and is no longer in the config.
    const { list } = (await cluster.get("-n", "kube-system", "configmap", "bulkhead-network")).data;
    expect(JSON.parse(list).cutOff).toContain(lostAddress);
    await cluster.get("-n", "kube-system", "configmap", `bulkhead-lost-${cluster.name("w2")}`);
    expect(await whatGetsIn(cluster, "cp3", loot, { controlPlanes: ["cp3"], kubelets: ["cp3", "w1"] })).toEqual([]);
    await cluster.expectSound();
  });
});
