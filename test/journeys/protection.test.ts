import { describeInLab, TestCluster } from "../support/cluster";
import { stateOf } from "../support/inspect";

describeInLab("a protected cluster", () => {
  let cluster;
  // A default provider that nothing uses may go.
  const resources = async () =>
    (await stateOf(cluster)).flatMap(({ urn }) => (urn.includes(":providers:") ? [] : urn)).sort();

  beforeAll(async () => {
    cluster = await TestCluster.create("safe", ["cp1", "w1", "w2", "w3"]);
    await cluster.up();
  });
  afterAll(() => cluster?.dispose());

  test("turning it on runs no step", async () => {
    cluster.config.protect = true;
    expect(await cluster.up()).toEqual([]);
  });

  test.each([[[]], [["--skip-preview"]], [["--skip-preview", "--continue-on-error"]], [["--exclude-protected"]]])(
    "destroy %j deletes nothing",
    async (flags) => {
      const before = await resources();
      await cluster.pulumi(["destroy", "--yes", ...flags]);
      expect(await resources()).toEqual(before);
      expect(await cluster.readyNodes()).toEqual(["cp1", "w1", "w2", "w3"]);
    },
  );

  test("the last control plane cannot go, not even in the edit that lifts the protection", async () => {
    const giveUp = (config) => Object.assign(config, { protect: false }).nodes.forEach((node) => (node.lost = true));
    expect(await cluster.refusal(giveUp)).toContain("`protect: false` in an `up` of its own");
  });

  test("most workers go only by name, and the leave cannot be given early", async () => {
    const allowed = [cluster.name("w2"), cluster.name("w3")];
    expect(await cluster.refusal((config) => (config.allowWorkerRemoval = allowed))).toContain("workers that stay");
    cluster.drop("w2", "w3");
    expect(await cluster.failedUp()).toContain(`allowWorkerRemoval: [${allowed.join(", ")}]`);
    expect(await cluster.readyNodes()).toEqual(["cp1", "w1", "w2", "w3"]);
    cluster.config.allowWorkerRemoval = allowed;
    await cluster.up();
    expect(await cluster.readyNodes()).toEqual(["cp1", "w1"]);
    await cluster.expectSound();
  });

  test("an up without it lets `destroy` through", async () => {
    delete cluster.config.protect;
    await cluster.up();
    expect((await cluster.pulumi(["destroy", "--yes"])).exitCode).toBe(0);
    expect((await cluster.tryOn("cp1", "test -e /etc/kubernetes/pki")).exitCode).toBe(1);
  });
});
