import fs from "node:fs";
import path from "node:path";
import { powerOff } from "../../lab";
import { LabStack } from "../../lab/pulumi";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { storedSecret } from "../support/inspect";
import { killPulumi } from "../support/interruptions";
import { secret, secretValue } from "../support/workloads";

const [oldBlock, newBlock] = ["192.0.2.1", "192.0.2.2"];
const unknownDnsTag = "v1.99.0";

/** Comes before the real nft in PATH, and holds its caller once the new rule is in force, until it is removed. */
const stallingNft = `#!/bin/bash
/usr/sbin/nft "$@" || exit
while [[ -e $0 && $(/usr/sbin/nft list ruleset) == *${newBlock}* ]]; do sleep 0.2; done
`;

describeInLab("edits that are taken back", () => {
  let cluster, labDnsTag;
  const rules = () => cluster.on("cp1", "/usr/sbin/nft list table ip bulkhead");

  /** Kills an up, which must still be at work, as soon as `check` passes. */
  async function killUpOnce(check) {
    const up = cluster.tryUp();
    try {
      await eventually(check, 600);
    } finally {
      await killPulumi(cluster, up);
    }
    expect((await up).signal).toBe("SIGKILL");
  }

  async function expectDnsToRun(tag) {
    await cluster.kubectl("-n", "kube-system", "rollout", "status", "deployment/coredns", "--timeout=180s");
    const { spec } = await cluster.get("-n", "kube-system", "deployment", "coredns");
    expect(spec.template.spec.containers[0].image).toBe(`${cluster.config.imageRepository}/coredns:${tag}`);
  }

  beforeAll(async () => {
    cluster = await TestCluster.create("undo", ["cp1"], { podNetwork: { blockedAddresses: [oldBlock] } });
    labDnsTag = cluster.config.dns.imageTag;
    await cluster.up();
  });
  afterAll(() => cluster?.dispose());

  test("a prepare that was killed after it changed the firewall, then reverted, leaves the old rules", async () => {
    const before = await rules();
    await cluster.on("cp1", "install /dev/stdin /usr/local/sbin/nft", stallingNft);
    cluster.config.podNetwork.blockedAddresses = [newBlock];
    await killUpOnce(async () => expect(await rules()).toContain(newBlock));
    await cluster.on("cp1", "rm /usr/local/sbin/nft");

    cluster.config.podNetwork.blockedAddresses = [oldBlock];
    await cluster.up();
    expect(await rules()).toBe(before);
  });

  test("a join that was killed after it registered, then reverted, leaves no Node and no roster entry", async () => {
    const name = cluster.name("worker1");
    const roster = () => cluster.kubectl("get", "validatingadmissionpolicy", "bulkhead-roster", "-o", "yaml");
    await cluster.add(["worker1"]);
    await killUpOnce(() => cluster.get("node", name));
    expect(await roster()).toContain(name);

    cluster.drop("worker1");
    await cluster.up();
    expect(await cluster.kubectl("get", "nodes", "-o", "name")).not.toContain(name);
    expect(await roster()).not.toContain(name);
  });

  test("an interrupted rotation of encryptionKey cannot go back, and going forward loses no Secret", async () => {
    let probes = 0;
    cluster.config.encryptionKey = 2;
    await killUpOnce(async () => {
      await cluster.apply(secret(`probe-${++probes}`));
      expect(await storedSecret(cluster, "cp1", `probe-${probes}`)).toMatch(/^k8s:enc:secretbox:v1:key2:/);
    });
    await eventually(() => cluster.apply(secret("meanwhile", "precious")));

    expect(await cluster.refusal((config) => (config.encryptionKey = 1))).toMatch(/encryptionKey.*\b2\b/);
    cluster.config.encryptionKey = 1;
    expect(await cluster.failedUp()).toMatch(/encryptionKey.*\b2\b/);

    cluster.config.encryptionKey = 2;
    await cluster.up();
    expect(await secretValue(cluster, "meanwhile")).toBe("precious");
  });

  test("a dns.imageTag newer than kubeadm knows is applied, and survives a repair", async () => {
    const image = `${cluster.config.imageRepository}/coredns`;
    await cluster.on("cp1", `ctr -n k8s.io images tag ${image}:${labDnsTag} ${image}:${unknownDnsTag}`);
    cluster.config.dns.imageTag = unknownDnsTag;
    await cluster.up();
    await expectDnsToRun(unknownDnsTag);

    cluster.config.repair = "first";
    await cluster.up();
    await expectDnsToRun(unknownDnsTag);
  });

  test("it can be taken back", async () => {
    cluster.config.dns.imageTag = labDnsTag;
    await cluster.up();
    await expectDnsToRun(labDnsTag);
  });

  describe("in a program that uses the library", () => {
    beforeAll(() =>
      LabStack.open(cluster.stack.name, { program: path.join(__dirname, "../support/programs/library.cjs") }),
    );

    test("`pulumi config set repair` undoes drift", async () => {
      await cluster.up();
      await cluster.on("cp1", "nft flush table ip bulkhead");
      await cluster.stack.run(["config", "set", "repair", "second"]);
      expect(await cluster.stack.run(["up", "--yes", "--skip-preview"])).toMatchObject({ exitCode: 0 });
      expect(await rules()).toContain(oldBlock);
    });

    test("`bulkhead restore` brings the cluster back on a new control plane", async () => {
      const file = path.join(cluster.stack.dir, "backup.tgz");
      fs.rmSync(file, { force: true });
      await cluster.apply(secret("backed-up", "precious"));
      expect(await cluster.bulkhead("backup", file)).toMatchObject({ exitCode: 0 });
      await powerOff(cluster.name("cp1"));
      cluster.node("cp1").lost = true;
      await cluster.add(["cp2"]);
      // Saves the config.
      await cluster.pulumi(["config"]);
      const { exitCode, all } = await cluster.bulkhead("restore", file, "--yes");
      if (exitCode !== 0) throw new Error(all);

      cluster.config.restoredFrom = (await cluster.stack.run(["config", "get", "restoredFrom"])).stdout;
      fs.writeFileSync(cluster.kubeconfigFile, (await cluster.outputs()).kubeconfig);
      expect(await secretValue(cluster, "backed-up")).toBe("precious");
      await cluster.expectSound();
    });
  });
});
