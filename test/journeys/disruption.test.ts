import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { ageCertificates } from "../support/renewal";
import { sshKeyPair } from "../support/ssh-key-pair";
import { mostAtOnce, runsOf, stepsThatStarted } from "../support/unit-history";

const workers = ["worker1", "worker2", "worker3"];

// Unlike a host that is off, this one counts who dials it, and its refusals run out sooner than timeouts do.
const deadToAll = `table inet dead {
  counter dials {}
  chain input { type filter hook input priority -300; policy drop; tcp dport 22 counter name dials reject with tcp reset; }
  chain forward { type filter hook forward priority -300; policy drop; }
}
`;

describeInLab("how much an edit disrupts three workers", () => {
  let cluster;
  const [alice, bob] = [sshKeyPair("alice"), sshKeyPair("bob")];

  const playDead = (host) => cluster.on(host, "systemctl stop kubelet; nft -f -", deadToAll);
  const dialsOf = async (host) =>
    Number(/packets (\d+)/.exec(await cluster.on(host, "nft list counter inet dead dials"))![1]);
  const maxPodsOf = async (worker) => (await cluster.get("node", cluster.name(worker))).status.capacity.pods;

  /** Runs an up that must restart the unit once on each worker. Gives how many were in that step together. */
  async function workersRestartingAtOnce(unit) {
    const since = Date.now();
    await cluster.up();
    const steps = await Promise.all(workers.map((worker) => stepsThatStarted(cluster, worker, unit, since)));
    expect(steps.map(({ length }) => length)).toEqual([1, 1, 1]);
    return mostAtOnce(steps.flat());
  }

  beforeAll(async () => {
    cluster = await TestCluster.create("calm", ["cp1", ...workers], { authorizedKeys: { alice: [alice.publicKey] } });
    for (const host of ["cp1", ...workers]) await cluster.on(host, "useradd -m alice && useradd -m bob");
    await cluster.up();
  });
  afterAll(() => cluster?.dispose());

  test("a kubelet edit restarts one worker after another", async () => {
    cluster.config.kubelet.maxPods = 50;
    expect(await workersRestartingAtOnce("kubelet")).toBe(1);
  });

  test("a new httpProxy restarts one containerd after another", async () => {
    cluster.config.httpProxy = { url: "http://127.0.0.1:3128" };
    expect(await workersRestartingAtOnce("containerd")).toBe(1);
  });

  test("a renewal restarts one worker after another", async () => {
    await ageCertificates(cluster);
    expect(await workersRestartingAtOnce("kubelet")).toBe(1);
  });

  test("after those, drainTimeoutSeconds and taints restart nothing and queue nobody", async () => {
    const since = Date.now();
    const held = ["worker1", "worker2"];
    cluster.config.drainTimeoutSeconds = 200;
    for (const worker of workers) cluster.node(worker).taints = [{ key: "ours", effect: "PreferNoSchedule" }];
    // No step starts while this lock is held, so the last worker gets its turn only if it waits for nobody.
    for (const worker of held) await cluster.on(worker, "systemd-run -u hold flock /run/bulkhead.lock sleep infinity");
    const up = cluster.tryUp();
    let printed = "";
    up.all.on("data", (chunk) => (printed += chunk));
    try {
      await eventually(() => expect(printed).toMatch(/worker3-node updated/), 240);
    } finally {
      for (const worker of held) await cluster.on(worker, "systemctl stop hold");
      await up;
    }
    expect(await up).toMatchObject({ exitCode: 0 });
    for (const host of ["cp1", ...workers]) {
      for (const unit of ["kubelet", "containerd"]) {
        expect({ host, unit, starts: await runsOf(cluster, host, unit, since) }).toEqual({ host, unit, starts: [] });
      }
    }
    expect((await cluster.get("node", cluster.name("worker1"))).spec.taints).toMatchObject([{ key: "ours" }]);
  });

  test("with maxUnavailable 2, never all three restart at once", async () => {
    cluster.config.maxUnavailable = 2;
    cluster.config.kubelet.maxPods = 60;
    expect(await workersRestartingAtOnce("kubelet")).toBeLessThan(3);
  });

  test("with the first worker dead, an edit reaches the others before up fails", async () => {
    await playDead("worker1");
    cluster.config.maxUnavailable = 1;
    cluster.config.kubelet.maxPods = 70;
    cluster.node("worker3").labels = { tier: "web" };
    expect(await cluster.failedUp()).toContain(cluster.name("worker1"));
    for (const host of ["cp1", "worker2", "worker3"]) {
      await eventually(async () => expect(await maxPodsOf(host)).toBe("70"), 30);
    }
    expect((await cluster.get("node", cluster.name("worker3"))).metadata.labels).toMatchObject({ tier: "web" });
  });

  test("marked lost, it is not dialled, nor is one that never joined, though accounts come and go", async () => {
    await cluster.add(["worker4"]);
    await cluster.on("worker4", "rm /etc/resolv.conf");
    expect(await cluster.failedUp()).toContain("There is no /etc/resolv.conf");
    await playDead("worker4");

    const dials = () => Promise.all(["worker1", "worker4"].map(dialsOf));
    const before = await dials();
    expect(before[0]).toBeGreaterThan(0);
    for (const host of ["worker1", "worker4"]) cluster.node(host).lost = true;
    cluster.config.authorizedKeys = { bob: [bob.publicKey] };
    await cluster.up();
    expect(await dials()).toEqual(before);
    await cluster.on("worker2", `grep -rqF ${bob.blob} /etc/ssh /home/bob`);
    expect((await cluster.get("nodes")).items).toHaveLength(3);
    await cluster.expectSound();
  });
});
