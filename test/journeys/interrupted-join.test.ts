import fs from "node:fs";
import { powerOff, powerOn } from "../../lab";
import { LabStack } from "../../lab/pulumi";
import { labSecretPaths } from "../../lab/stack-config";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { filesHolding, privateKeys, spellingsOf } from "../support/inspect";

const stall = "/etc/systemd/system/kubelet.service.d/99-stall.conf";

describeInLab("a join that does not finish", () => {
  let cluster, enrolmentKey;
  // Every payload is gzip in base64, and starts like this.
  const payloadStart = "H4sIAAAAAAACA";
  const leftovers = () =>
    filesHolding(cluster, "worker1", [...enrolmentKey, payloadStart]).then((files) => files.filter(written));
  const written = (file) => !/^\/(usr\/bin|var\/lib\/containerd)\//.test(file);

  /** Holds the real kubeadm at the point where it has written its bootstrap kubeconfig, then strikes. */
  async function interruptJoin(strike) {
    await cluster.on(
      "worker1",
      `printf '[Service]\\nExecStart=\\nExecStart=sleep infinity\\n' >${stall}; systemctl daemon-reload`,
    );
    const up = cluster.tryUp();
    await eventually(() => cluster.on("worker1", "test -s /etc/kubernetes/bootstrap-kubelet.conf && pidof kubeadm"));
    const during = await leftovers();
    expect(during).toContain("/run/bulkhead/bootstrap.conf");
    expect(during.filter((file) => !file.startsWith("/run/bulkhead/"))).toEqual([]);
    await strike();
    expect((await up).exitCode).not.toBe(0);
    await eventually(async () => expect(await leftovers()).toEqual([]), 30);
    expect(await cluster.on("worker1", "ls /etc/kubernetes")).not.toContain("bootstrap");
  }

  beforeAll(async () => (cluster = await TestCluster.create("join", ["cp1", "worker1"])));
  afterAll(() => cluster?.dispose());

  test("a failure leaves no key on the host or in the output, and names the remedy", async () => {
    // kubeadm cannot write this, which it tries just after the bootstrap kubeconfig.
    await cluster.on("worker1", "mkdir -p /var/lib/kubelet/config.yaml");
    expect(await cluster.failedUp()).toMatch(/config\.yaml: is a directory[^]*kubeadm could not join/);
    const keys = await privateKeys(cluster);
    enrolmentKey = spellingsOf(keys["cluster-join-worker1-enrolment"]!);
    expect(await leftovers()).toEqual([]);
    expect(
      Object.values(keys)
        .flatMap(spellingsOf)
        .filter((text) => cluster.transcript.includes(text)),
    ).toEqual([]);
    expect(cluster.transcript).not.toMatch(new RegExp(`PRIVATE KEY|${payloadStart}`));
  });

  test("after that failed up, a second clone is refused a changed pod range", async () => {
    // A clone has the config and the backend, and nothing else.
    fs.rmSync(cluster.stack.dir, { recursive: true });
    const clone = await LabStack.open("join");
    clone.setConfig({ ...cluster.config, podSubnet: "10.245.0.0/16" }, labSecretPaths);
    expect(await clone.run(["preview"])).toMatchObject({
      failed: true,
      all: expect.stringContaining("podSubnet: Fixed"),
    });
  });

  test.each(["TERM", "KILL"])("SIG%s to the step and to kubeadm leaves no key", (signal) =>
    interruptJoin(() => cluster.on("worker1", `systemctl kill -s ${signal} bulkhead-step`)),
  );

  test("a power cut leaves no key", () =>
    interruptJoin(async () => {
      await powerOff(cluster.name("worker1"));
      await powerOn(cluster.name("worker1"));
    }));

  test("the next up completes the join, and leaves no key either", async () => {
    await cluster.on("worker1", `rm ${stall}; systemctl daemon-reload`);
    await cluster.up();
    expect(await cluster.readyNodes()).toEqual(["cp1", "worker1"]);
    expect(await leftovers()).toEqual([]);
  });

  test("a join that was cut off once its Node was Ready is done again", async () => {
    await cluster.on("worker1", "mv /etc/bulkhead/joined /etc/bulkhead/joining");
    cluster.config.repair = "rejoin";
    await cluster.up();
    expect(await cluster.on("worker1", "ls /etc/bulkhead")).toMatch(/^joined$/m);
    await eventually(async () => expect(await cluster.readyNodes()).toEqual(["cp1", "worker1"]));
    await cluster.expectSound();
  });
});
