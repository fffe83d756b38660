import { startMirror } from "../../lab";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { expectHardened } from "../support/hardening";
import { startWeb, untilWebAnswers, whileProbing } from "../support/probing";
import { budget } from "../support/workloads";

const nodes = ["cp1", "worker1", "worker2"];

describeInLab("upgrading 1.33 to 1.34, and rebooting", () => {
  let cluster, mirror;
  const versions = async () =>
    (await cluster.get("nodes")).items.map((node) => node.status.nodeInfo.kubeletVersion.slice(0, 7));

  /** From the audit log: each worker's cordon is lifted before the next one's is set. */
  async function expectOneWorkerAtATime(since) {
    const patches = await cluster.on(
      "cp1",
      `jq -r 'select(.verb == "patch" and .objectRef.resource == "nodes" and (.userAgent // "" | startswith("curl"))
        and .requestReceivedTimestamp > "${since}") | .objectRef.name' /var/log/kubernetes/audit.log`,
    );
    expect(patches.split("\n")).toEqual(nodes.flatMap((node) => [cluster.name(node), cluster.name(node)]));
  }

  beforeAll(async () => {
    mirror = await startMirror(["1.33.4", "1.34.3"]);
    const config = { ...mirror.settings, kubernetesVersion: "1.33.4", drainTimeoutSeconds: 120 };
    cluster = await TestCluster.create("up", nodes, config, { kubernetesVersion: "1.33.4" });
    await cluster.up();
    await startWeb(cluster, "cp1");
  });
  afterAll(async () => {
    await cluster?.dispose();
    await mirror?.stop();
  });

  test("skipping a minor version or going down is refused at preview", async () => {
    expect(await cluster.refusal((config) => (config.kubernetesVersion = "1.35.0"))).toContain("Upgrade to 1.34 first");
    expect(await cluster.refusal((config) => (config.kubernetesVersion = "1.32.3"))).toContain("cannot go down");
  });

  test("the upgrade goes node by node and loses no request", async () => {
    const since = new Date().toISOString();
    cluster.config.kubernetesVersion = "1.34.3";
    await whileProbing(cluster, "cp1", () => cluster.up());
    expect(await versions()).toEqual(["v1.34.3", "v1.34.3", "v1.34.3"]);
    expect(await cluster.kubectl("get", "--raw", "/version")).toContain("v1.34.3");
    expect(await cluster.kubectl("-n", "kube-system", "get", "daemonset", "kube-proxy", "-o", "wide")).toContain(
      "v1.34.3",
    );
    expect(await cluster.readyNodes()).toEqual(nodes);
    await expectOneWorkerAtATime(since);
    await expectHardened(cluster);
  });

  test("a blocked drain stops at its deadline, names the budget and uncordons", async () => {
    await cluster.apply(budget("web", 2));
    Object.assign(cluster.config, { reboot: "patch day", drainTimeoutSeconds: 20 });
    expect(await cluster.failedUp()).toMatch(/stopped after 20 s.*web-budget/);
    await eventually(async () => expect(await cluster.readyNodes()).toEqual(nodes));
  });

  test("with room in the budget the reboot finishes, one node at a time, and loses no request", async () => {
    await cluster.apply(budget("web", 1));
    cluster.config.drainTimeoutSeconds = 120;
    await untilWebAnswers(cluster, "cp1");
    await whileProbing(cluster, "cp1", () => cluster.up());
    for (const node of nodes) expect(await cluster.on(node, "journalctl --list-boots -q | wc -l")).toBe("2");
    expect(await cluster.readyNodes()).toEqual(nodes);
    await expectHardened(cluster);
    await cluster.expectSound();
  });
});
