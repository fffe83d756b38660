import { powerOff, powerOn } from "../../lab";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { filesHolding, kubeletConfigOf, stateOf } from "../support/inspect";
import { startPrivateRegistry } from "../support/private-registry";
import { mostAtOnce, stepsThatStarted } from "../support/unit-history";
import { pod } from "../support/workloads";

// The lab's hosts share a kernel, so only a network namespace's sysctls are their own.
const sysctl = "net.core.somaxconn";

describeInLab("nodes that differ by pool", () => {
  let cluster, registry, original, usualValue;
  const blue = ["worker1", "worker2"];
  const node = (short) => cluster.get("node", cluster.name(short));
  const sysctlOn = async (host) => (await cluster.on(host, `sysctl -n ${sysctl}`)).trim();
  const kubelets = (...hosts) => Promise.all(hosts.map((host) => cluster.on(host, "pidof kubelet")));
  const holdsPassword = async (host) => (await filesHolding(cluster, host, [registry.login.password.slice(-7)])).length;

  /** Gives "Running", or why the image was not pulled. */
  async function pullOn(host) {
    const name = `private-${Date.now()}`;
    const puller = pod(name, cluster.name(host), { terminationGracePeriodSeconds: 0 });
    Object.assign(puller.spec.containers[0]!, { image: registry.image, imagePullPolicy: "Always" });
    await eventually(() => cluster.apply(puller));
    const outcome = await eventually(async () => {
      const [{ state }] = (await cluster.get("pod", name)).status.containerStatuses;
      return state.running ? "Running" : state.waiting.message.toString();
    });
    await cluster.kubectl("delete", "pod", name);
    return outcome;
  }

  beforeAll(async () => {
    cluster = await TestCluster.create("pool", ["cp1", ...blue, "worker3"]);
    registry = await startPrivateRegistry();
    for (const worker of blue) cluster.node(worker).pool = "blue";
    original = structuredClone(cluster.config);
    usualValue = await sysctlOn("worker1");
    await cluster.up();
  });
  afterAll(async () => {
    registry?.stop();
    await cluster?.dispose();
  });

  test("a new cluster keeps 512Mi from the pods of every node, and their cgroup holds them to it", async () => {
    for (const host of ["cp1", "worker3"]) {
      const { capacity, allocatable } = (await node(host)).status;
      expect(parseInt(capacity.memory) - parseInt(allocatable.memory)).toBe(512 * 1024);
      const limit = await cluster.on(
        host,
        "cd /sys/fs/cgroup; cat memory/kubepods.slice/memory.limit_in_bytes || cat kubepods.slice/memory.max",
      );
      expect(Number(limit)).toBe(parseInt(allocatable.memory) * 1024);
    }
  });

  test("a pool's settings reach its nodes in turn, and restart no other", async () => {
    const [since, others] = [Date.now(), await kubelets("cp1", "worker3")];
    cluster.config.pools = {
      Blue: {
        kubelet: { maxPods: "42" },
        labels: { tier: "web" },
        taints: [{ key: "blue", effect: "PreferNoSchedule" }],
        sysctls: { [sysctl]: 1234 },
      },
    };
    expect((await cluster.up()).filter((step) => step.startsWith("worker3"))).toEqual([]);

    const restarts = await Promise.all(blue.map((worker) => stepsThatStarted(cluster, worker, "kubelet", since)));
    expect([restarts.flat().length, mostAtOnce(restarts.flat())]).toEqual([2, 1]);
    expect(await kubelets("cp1", "worker3")).toEqual(others);
    expect(await kubeletConfigOf(cluster, "worker2")).toMatchObject({ maxPods: 42, failSwapOn: false });
    expect(await kubeletConfigOf(cluster, "worker3")).toMatchObject({ maxPods: 110 });
    expect(await node("worker1")).toMatchObject({
      metadata: { labels: { tier: "web" } },
      spec: { taints: [{ key: "blue" }] },
    });
    expect([await sysctlOn("worker1"), await sysctlOn("worker3")]).toEqual(["1234", usualValue]);
  });

  test("a sysctl outlives a power cut", async () => {
    await powerOff(cluster.name("worker1"));
    await powerOn(cluster.name("worker1"));
    await eventually(async () => expect(await sysctlOn("worker1")).toBe("1234"));
  });

  test("a registry's login reaches its pool alone, and neither a log nor plain state", async () => {
    expect(await pullOn("worker1")).toContain("unknown authority");
    const { host, caCertPem, login } = registry;
    cluster.config.registries = { [host]: { ...login, caCertPem, pools: ["blue"] } };
    cluster.secrets = ["registries"];
    await cluster.up();

    expect(await pullOn("worker1")).toBe("Running");
    expect(await pullOn("worker3")).toContain("unknown authority");
    const held = await Promise.all(["worker1", "worker3", "cp1"].map(holdsPassword));
    expect(held).toEqual([1, 0, 0]);
    expect(JSON.stringify(await stateOf(cluster)) + cluster.transcript).not.toContain(login.password.slice(-7));
  });

  test("a new password takes effect at that up", async () => {
    registry.login.password = "the second vjw7xqz";
    expect(await pullOn("worker1")).toContain("401");
    cluster.config.registries[registry.host].password = registry.login.password;
    await cluster.up();
    expect(await pullOn("worker1")).toBe("Running");
  });

  test("a node that joins the pool gets it all, and one that leaves keeps nothing", async () => {
    await cluster.add(["worker4"]);
    cluster.node("worker4").pool = "blue";
    delete cluster.node("worker2").pool;
    await cluster.up();

    expect(await pullOn("worker4")).toBe("Running");
    expect(await kubeletConfigOf(cluster, "worker4")).toMatchObject({ maxPods: 42 });
    expect(await kubeletConfigOf(cluster, "worker2")).toMatchObject({ maxPods: 110 });
    expect([await holdsPassword("worker2"), await sysctlOn("worker2")]).toEqual([0, usualValue]);
    expect((await node("worker2")).spec.taints).toBeUndefined();
  });

  test("an unknown sysctl, and a kubelet setting that does not start, each fail and are taken back", async () => {
    const { sysctls, kubelet } = cluster.config.pools.Blue;
    sysctls["net.core.somaxcon"] = 1;
    expect(await cluster.failedUp()).toContain("This kernel has no sysctl net.core.somaxcon");
    delete sysctls["net.core.somaxcon"];
    kubelet.maxPods = -1;
    expect(await cluster.failedUp()).toContain("The kubelet does not start with the new settings");
    kubelet.maxPods = 42;
    await cluster.up();
    for (const worker of ["worker1", "worker4"]) {
      expect(await kubeletConfigOf(cluster, worker)).toMatchObject({ maxPods: 42 });
    }
  });

  test("removed settings go away, and a removed host gets its own sysctl back", async () => {
    cluster.secrets = [];
    cluster.config = { ...original, reserveForSystem: false };
    await cluster.up();
    for (const host of ["worker1", "worker4"]) {
      expect([await holdsPassword(host), await sysctlOn(host)]).toEqual([0, usualValue]);
    }
    const config = await kubeletConfigOf(cluster, "worker1");
    expect([config.maxPods, config.systemReserved]).toEqual([110, undefined]);
    expect(await pullOn("worker1")).toContain("unknown authority");
    await cluster.expectSound();
  });
});
