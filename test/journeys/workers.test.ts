import { powerOff, powerOn, reimage } from "../../lab";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { callApi, kubeletClient, requestCertificate } from "../support/inspect";
import { deployment, expectReach, mounting, secret, serveOn } from "../support/workloads";

describeInLab("adding, removing and losing workers", () => {
  let cluster;

  beforeAll(async () => {
    cluster = await TestCluster.create("work", ["cp1", "worker1"]);
    await cluster.up();
  });
  afterAll(() => cluster?.dispose());

  test("adding one runs nothing on the others, and their pods reach each other, also after a reboot", async () => {
    await cluster.add(["worker2"]);
    expect((await cluster.up()).sort()).toEqual(["cp1-admit", "cp1-settle", "worker2-node", "worker2-prepare"]);
    await cluster.apply(secret("private"));
    await serveOn(cluster, "worker1");
    await serveOn(cluster, "worker2", mounting("private"));
    await expectReach(cluster, "worker1", "worker2");
    for (const node of ["worker1", "worker2"]) {
      await powerOff(cluster.name(node));
      await powerOn(cluster.name(node));
    }
    await expectReach(cluster, "worker1", "worker2");
    await expectReach(cluster, "worker2", "worker1");
  });

  test("one up swaps a worker for another: it is drained and reset, and a copy of its key is useless", async () => {
    const name = cluster.name("worker2");
    const stolen = "/tmp/stolen.pem";
    await cluster.on("cp1", `cat >${stolen}`, await cluster.on("worker2", `cat ${kubeletClient}`));
    const attempts = async () => [
      (await callApi(cluster, "cp1", stolen, "/api/v1/namespaces/default/secrets/private")).status,
      (await callApi(cluster, "cp1", stolen, "/api/v1/nodes?dryRun=All", { metadata: { name } })).status,
      (await requestCertificate(cluster, "cp1", stolen, name)).status,
    ];
    expect(await attempts()).toEqual([200, 409, 201]);
    const preference = {
      weight: 100,
      preference: { matchFields: [{ key: "metadata.name", operator: "In", values: [name] }] },
    };
    await cluster.apply(
      deployment("web", 1, {
        affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [preference] } },
      }),
    );
    await cluster.kubectl("rollout", "status", "deployment/web");

    cluster.drop("worker2");
    await cluster.add(["worker3"]);
    await cluster.up();
    expect((await cluster.get("nodes")).items).toHaveLength(3);
    expect(await cluster.readyNodes()).toEqual(["cp1", "worker1", "worker3"]);
    expect(await cluster.on("cp1", "grep -c 'pods/web-.*/eviction' /var/log/kubernetes/audit.log")).not.toBe("0");
    expect(await attempts()).toEqual([403, 403, 403]);
    expect(await cluster.on("worker2", "find /etc/kubernetes /var/lib/kubelet -type f")).toBe("");
    await cluster.on("cp1", `rm ${stolen}`);
  });

  test("a removed name is retired", async () => {
    const again = { ...cluster.node("worker3"), name: cluster.name("worker2"), address: "10.213.0.250" };
    expect(await cluster.refusal((config) => config.nodes.push(again))).toContain("The name work-worker2 is retired");
  });

  test("a re-imaged host rejoins under its name, with the opt-in only", async () => {
    cluster.node("worker3").hostKey = (await reimage(cluster.name("worker3"))).hostKey;
    expect(await cluster.failedUp()).toContain("If it was re-imaged, set incarnation: 2");
    cluster.node("worker3").incarnation = 2;
    await cluster.up();
    expect(await cluster.readyNodes()).toEqual(["cp1", "worker1", "worker3"]);
  });

  test("another cluster can neither take nor reset a host of this one", async () => {
    const other = await TestCluster.create("other", []);
    other.config.nodes = [{ ...cluster.node("worker1"), role: "control-plane" }];
    expect(await other.failedUp()).toContain("belongs to another cluster");
    expect((await other.pulumi(["destroy", "--yes", "--skip-preview"])).exitCode).toBe(0);
    await other.dispose();
    await cluster.on("worker1", "systemctl is-active kubelet && test -f /etc/kubernetes/kubelet.conf");
  });

  test("a dead worker blocks no change to another, and is removed without being dialled", async () => {
    await powerOff(cluster.name("worker3"));
    cluster.node("worker1").labels = { tier: "web" };
    expect(await cluster.up()).toEqual(["cp1-settle"]);
    cluster.node("worker3").lost = true;
    await cluster.up();
    expect((await cluster.get("nodes")).items).toHaveLength(2);
    cluster.drop("worker3");
    await cluster.up();
    await eventually(async () => expect(await cluster.readyNodes()).toEqual(["cp1", "worker1"]));
    await cluster.expectSound();
  });

  test("destroy gets through when every machine is dead", async () => {
    for (const node of cluster.config.nodes) {
      await powerOff(node.name);
      node.lost = true;
    }
    await cluster.up();
    expect((await cluster.pulumi(["destroy", "--yes", "--skip-preview"])).exitCode).toBe(0);
  });
});
