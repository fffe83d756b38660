import { powerOff, powerOn } from "../../lab";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { etcdMembers, storedSecret } from "../support/inspect";
import { secret, secretValue } from "../support/workloads";

const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

describeInLab("three control planes with no load balancer", () => {
  let cluster;
  const through = (node, ...args) => cluster.kubectl("--context", `cluster-${cluster.name(node)}`, ...args);

  beforeAll(async () => {
    cluster = await TestCluster.create("ha", ["cp1", "worker1"]);
    await cluster.up();
    await cluster.apply(secret("kept", "through it all"));
  });
  afterAll(() => cluster?.dispose());

  test("one grows to three, wherever the new ones are listed", async () => {
    await cluster.add(["cp2", "cp3"]);
    cluster.config.nodes.reverse();
    await cluster.up();
    expect(await etcdMembers(cluster, "cp3")).toEqual(["cp1", "cp2", "cp3"]);
    expect(await secretValue(cluster, "kept")).toBe("through it all");
    cluster.config.nodes.reverse();
  });

  test("the encryption key rotates with the Secret readable throughout", async () => {
    const failures: string[] = [];
    let reads = 0;
    let rotating = true;
    const reader = (async () => {
      for (; rotating; await sleep(1)) {
        const replies = await Promise.allSettled(
          ["cp1", "cp2", "cp3"].map((node) => through(node, "get", "secret", "kept")),
        );
        reads++;
        const errors = replies.flatMap((reply) => (reply.status === "rejected" ? [String(reply.reason)] : []));
        // One API server at a time may be restarting.
        if (errors.length > 1 || /transform|decrypt/.test(errors.join())) failures.push(...errors);
      }
    })();
    cluster.config.encryptionKey = 2;
    await cluster.up().finally(() => (rotating = false));
    await reader;
    expect(reads).toBeGreaterThan(5);
    expect(failures).toEqual([]);
    expect(await storedSecret(cluster, "cp2", "kept")).toMatch(/^k8s:enc:secretbox:v1:key2:/);
  });

  test("a change that loses quorum or every control plane is refused at preview", async () => {
    const lose = (names) => (config) =>
      config.nodes.forEach((node) => (node.lost = names.map(cluster.name).includes(node.name)));
    expect(await cluster.refusal(lose(["cp1", "cp2"]))).toContain("lose quorum");
    expect(await cluster.refusal(lose(["cp1", "cp2", "cp3"]))).toContain("lose every control plane");
  });

  test("with the founder dead the API answers, the others stay Ready, and up works", async () => {
    await powerOff(cluster.name("cp1"));
    // Longer than a node may be silent.
    await sleep(65);
    const { items } = JSON.parse(
      await through("cp2", "get", "events", "-o", "json", "--field-selector", "reason=NodeNotReady"),
    );
    expect(items.map((event) => event.involvedObject.name).filter((name) => name !== cluster.name("cp1"))).toEqual([]);
    expect(await through("cp3", "get", "node", cluster.name("worker1"))).toMatch(/\sReady\s/);
    expect(await cluster.up()).toEqual([]);
  });

  test("the dead founder is replaced in one up, leaving no stale member", async () => {
    cluster.node("cp1").lost = true;
    await cluster.add(["cp4"]);
    await cluster.up();
    expect(await etcdMembers(cluster, "cp4")).toEqual(["cp2", "cp3", "cp4"]);
    cluster.drop("cp1");
    await cluster.up();
    expect(await cluster.readyNodes()).toEqual(["cp2", "cp3", "cp4", "worker1"]);
    expect((await cluster.get("nodes")).items).toHaveLength(4);
  });

  test("a control plane comes back by itself after a power cut", async () => {
    await powerOff(cluster.name("cp4"));
    await powerOn(cluster.name("cp4"));
    expect(await eventually(() => through("cp4", "get", "--raw", "/readyz"))).toBe("ok");
  });

  test("three shrink to one", async () => {
    cluster.drop("cp2", "cp3");
    await cluster.up();
    expect(await etcdMembers(cluster, "cp4")).toEqual(["cp4"]);
    expect(await secretValue(cluster, "kept")).toBe("through it all");
    expect(await cluster.on("cp2", "find /etc/kubernetes /var/lib/etcd -type f")).toBe("");
    await cluster.expectSound();
  });
});
