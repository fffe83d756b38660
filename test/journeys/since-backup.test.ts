import fs from "node:fs";
import path from "node:path";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { restoreOnto } from "../support/restore";

// What the lifetime journey has found. Up to 1.33, kubeadm needs more of a Node than it does later.
describeInLab("a cluster at 1.33 that has changed since its backup", () => {
  let cluster, backup;

  beforeAll(async () => {
    const version = { kubernetesVersion: "1.33.4" };
    cluster = await TestCluster.create("since", ["cp1"], version, version);
    await cluster.up();
    backup = path.join(cluster.stack.dir, "backup.tgz");
    fs.rmSync(backup, { force: true });
    expect(await cluster.bulkhead("backup", backup)).toMatchObject({ exitCode: 0 });
  });
  afterAll(() => cluster?.dispose());

  test("a label and a taint that a failed settle has set go when the edit is taken back", async () => {
    const marks = async () => {
      const { metadata, spec } = await cluster.get("node", cluster.name("cp1"));
      return [metadata.labels.tier, spec.taints.some(({ key }) => key === "ours")];
    };
    // Ends the step as soon as it has patched a Node.
    const curl = `#!/bin/bash\n/usr/bin/curl "$@" || exit\n[[ $* != *'"tier"'* ]] || systemctl kill bulkhead-step`;
    await cluster.on("cp1", "install -m 755 /dev/stdin /usr/local/bin/curl", curl);
    const before = structuredClone(cluster.config);
    Object.assign(cluster.node("cp1"), { labels: { tier: "web" }, taints: [{ key: "ours", effect: "NoSchedule" }] });
    await cluster.failedUp();
    expect(await marks()).toEqual(["web", true]);

    await cluster.on("cp1", "rm /usr/local/bin/curl");
    cluster.config = before;
    await cluster.add(["worker1"]);
    await cluster.up();
    expect(await marks()).toEqual([undefined, false]);
  });

  test("the backup restores, though it knows neither the new control plane nor the worker", async () => {
    await restoreOnto(cluster, backup, ["cp2"]);
    await eventually(async () => expect(await cluster.readyNodes()).toEqual(["cp2", "worker1"]));
    await cluster.expectSound();
  });
});
