import { setTimeout as sleep } from "node:timers/promises";
import { defaultKubernetesVersion, powerOff, powerOn, startMirror } from "../../lab";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { etcdMembers } from "../support/inspect";
import { connects } from "../support/network";
import { expectHolder, forgeAdverts, holders, virtualIpTraces, virtualIpUnit } from "../support/virtual-ip";

// The lab hands out addresses from the bottom, so a later control plane has a higher one, and outranks the earlier.
const address = "10.213.0.250";
let cluster, mirror;

function withCluster(name, nodes, config) {
  beforeAll(async () => {
    mirror = await startMirror([defaultKubernetesVersion]);
    cluster = await TestCluster.create(name, nodes, { ...mirror.settings, ...config });
  });
  afterAll(async () => {
    await cluster?.dispose();
    await mirror?.stop();
  });
}

const server = () => cluster.kubectl("config", "view", "--minify", "-o", "jsonpath={.clusters[0].cluster.server}");
const keeper = (host) => cluster.on(host, `systemctl show -P MainPID ${virtualIpUnit}`).then((pid) => pid.trim());

describeInLab("a virtual IP as controlPlaneEndpoint", () => {
  const all = ["cp1", "cp2", "cp3"];
  withCluster("vip", [...all, "w1"], { controlPlaneEndpoint: address, virtualIp: { address } });

  test("an address that a machine has is refused", async () => {
    await cluster.on("w1", `ip address add ${address}/24 dev eth0`);
    const message = await cluster
      .failedUp()
      .finally(() => cluster.on("w1", `ip address delete ${address}/24 dev eth0`));
    expect(message).toContain(`A machine has ${address} already`);
    expect(await virtualIpTraces(cluster, "cp1")).toBe("");
  });

  test("the cluster is founded and joined through it", async () => {
    await cluster.up();
    await expectHolder(cluster, "cp3", all);
    expect(await server()).toBe(`https://${address}:6443`);
    expect(await cluster.on("w1", "cat /etc/kubernetes/kubelet.conf")).toContain(address);
    expect(await cluster.on("cp3", `ip route get ${address}`)).toContain(`src ${cluster.node("cp3").address}`);
    expect(await cluster.readyNodes()).toEqual([...all, "w1"]);
    expect((await cluster.tryOn("w1", "command -v keepalived")).stdout + (await virtualIpTraces(cluster, "w1"))).toBe(
      "",
    );
  });

  test("it leaves a live machine whose API server hangs, and comes back", async () => {
    const apiServer = (await cluster.on("cp3", "pgrep -x kube-apiserver")).trim();
    await cluster.on("cp3", `kill -STOP ${apiServer}`);
    await expectHolder(cluster, "cp2", all);
    await cluster.on("cp3", `kill -CONT ${apiServer}`);
    await expectHolder(cluster, "cp3", all);
  });

  test("a worker's forged adverts take it from nobody, as they do without the filter", async () => {
    const stop = await forgeAdverts(cluster, "w1", all);
    for (let second = 0; second < 8; second++, await sleep(1000)) {
      expect(await holders(cluster, address, all)).toEqual(["cp3"]);
    }
    const pid = await keeper("cp3");
    await cluster.on("cp3", `kill -STOP ${pid}; sleep 1; nft delete table ip ${virtualIpUnit}`);
    await eventually(async () => expect(await holders(cluster, address, all)).toEqual([]), 10).finally(() =>
      cluster.on("cp3", `kill -CONT ${pid}`),
    );
    await expectHolder(cluster, "cp3", all);

    await powerOff(cluster.name("cp3"));
    await expectHolder(cluster, "cp2", ["cp1", "cp2"]);
    await stop();
  });

  test("a control plane takes part again after a power cut, and the kubeconfig survives the next", async () => {
    await powerOn(cluster.name("cp3"));
    await expectHolder(cluster, "cp3", all, 120);
    await powerOff(cluster.name("cp3"));
    await expectHolder(cluster, "cp2", ["cp1", "cp2"]);
  });

  test("the dead one is replaced, with no restart of the others' keepalived", async () => {
    const before = [await keeper("cp1"), await keeper("cp2")];
    cluster.node("cp3").lost = true;
    await cluster.add(["cp4"]);
    await cluster.up();
    await expectHolder(cluster, "cp4", ["cp1", "cp2", "cp4"]);
    expect([await keeper("cp1"), await keeper("cp2")]).toEqual(before);
    expect(await etcdMembers(cluster, "cp4")).toEqual(["cp1", "cp2", "cp4"]);
    const events = await cluster.get("events", "--field-selector", "reason=NodeNotReady");
    expect(events.items.map((event) => event.involvedObject.name)).not.toContain(cluster.name("w1"));
  });

  test("the setting cannot go while the nodes depend on it", async () => {
    expect(await cluster.refusal((config) => delete config.virtualIp)).toContain("nothing would answer there");
    delete cluster.config.virtualIp;
    const message = await cluster.failedUp().finally(() => (cluster.config.virtualIp = { address }));
    expect(message).toContain(`The nodes reach the API at ${address}`);
  });

  test("the holder is removed, and keeps nothing", async () => {
    cluster.drop("cp3", "cp4");
    await cluster.up();
    await expectHolder(cluster, "cp2", ["cp1", "cp2", "cp4"]);
    expect(await virtualIpTraces(cluster, "cp4")).toBe("");
    await cluster.expectSound();
  });
});

describeInLab("a virtual IP as externalEndpoint of a running cluster", () => {
  const all = ["cp1", "cp2"];
  const theirs = "10.213.0.251";
  withCluster("ext", [...all, "w1"], {});
  const ask = (wanted, more = {}) =>
    Object.assign(cluster.config, { externalEndpoint: wanted, virtualIp: { address: wanted, ...more } });

  /** The distribution's unit, with the router id that Bulkhead would choose. */
  async function runOwnKeepalived(host, peer, priority) {
    const config = `vrrp_instance theirs {
      interface eth0
      virtual_router_id 250
      priority ${priority}
      unicast_peer {
        ${cluster.node(peer).address}
      }
      virtual_ipaddress {
        ${theirs}/24
      }
    }\n`;
    await cluster.on(
      host,
      "apt-get -c /etc/bulkhead/apt.conf update && apt-get -c /etc/bulkhead/apt.conf -y install keepalived",
    );
    await cluster.on(host, "cat >/etc/keepalived/keepalived.conf && systemctl restart keepalived", config);
  }
  const theirPids = () => Promise.all(all.map((host) => cluster.on(host, "systemctl show -P MainPID keepalived")));

  test("the survey refuses a router id in use, a former node's address and another API's", async () => {
    await cluster.up();
    await Promise.all([runOwnKeepalived("cp1", "cp2", 150), runOwnKeepalived("cp2", "cp1", 50)]);
    const former = cluster.node("w1").address;
    cluster.node("w1").lost = true;
    await cluster.up();
    cluster.drop("w1");

    ask(former, { routerId: 250 });
    const message = await cluster.failedUp();
    expect(message).toContain("A keepalived of yours has the id 250");
    expect(message).toContain(`${former} was a node's`);

    await cluster.boot(["other"]);
    await cluster.on(
      "other",
      `ip address add ${address}/24 dev eth0; systemd-run -q systemd-socket-activate -a -l 6443 true`,
    );
    ask(address, { routerId: 7 });
    const taken = await cluster
      .failedUp()
      .finally(() => cluster.on("other", `ip address delete ${address}/24 dev eth0`));
    expect(taken).toContain(`A machine has ${address} already`);
  });

  test("it is added beside the user's own keepalived, and a former node stays cut off from it", async () => {
    const before = await theirPids();
    await cluster.up();
    await expectHolder(cluster, "cp2", all);
    expect(await server()).toBe(`https://${address}:6443`);
    expect(await holders(cluster, theirs, all)).toEqual(["cp1"]);
    expect(await theirPids()).toEqual(before);
    expect(await connects(cluster, { node: "other" }, address, 6443)).toBe(true);
    expect(await connects(cluster, { node: "w1" }, address, 6443)).toBe(false);
    await cluster.expectSound();
  });

  test("a keepalived that is killed leaves no second holder", async () => {
    await cluster.on("cp2", `systemctl kill -s KILL ${virtualIpUnit}; systemctl stop ${virtualIpUnit}`);
    await expectHolder(cluster, "cp1", all);
    await cluster.on("cp2", `systemctl start ${virtualIpUnit}`);
    await expectHolder(cluster, "cp2", all);
  });

  test("handed over and then removed, it leaves nothing, and the user's keepalived runs on", async () => {
    const before = await theirPids();
    cluster.config.virtualIp.handedOver = true;
    await cluster.up();
    expect(await holders(cluster, address, all)).toEqual([]);
    for (const host of all) expect(await virtualIpTraces(cluster, host)).toBe("");
    delete cluster.config.virtualIp;
    expect((await cluster.pulumi(["preview"])).exitCode).toBe(0);
    delete cluster.config.externalEndpoint;
    await cluster.up();
    expect(await server()).toBe(`https://${cluster.node("cp1").address}:6443`);
    expect([await holders(cluster, theirs, all), await theirPids()]).toEqual([["cp1"], before]);
    await cluster.expectSound();
  });
});
