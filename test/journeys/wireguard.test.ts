import { defaultKubernetesVersion, powerOff, powerOn, startMirror } from "../../lab";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { filesHolding, stateOf } from "../support/inspect";
import {
  clusterTargets,
  connects,
  expectBulkTransfer,
  forgeryArrives,
  networkTraces,
  onTheLink,
  podAddress,
  podMtu,
  reach,
} from "../support/network";
import { expectReach, pod, serveOn } from "../support/workloads";

describeInLab("WireGuard between container hosts", () => {
  let cluster, mirror;
  const place = async (node) => ({ node, pod: await podAddress(cluster, node) });
  const wire = (from, to) => onTheLink(cluster, to, () => expectBulkTransfer(cluster, from, to));
  const publicKey = (node) => cluster.on(node, "wg show bulkhead-wg public-key");
  const routeToPods = (node, via) =>
    cluster.on(node, `ip route replace 10.244.0.0/16 via ${cluster.node(via).address}`);

  beforeAll(async () => {
    mirror = await startMirror([defaultKubernetesVersion]);
    // Without the pins, it is the tunnel alone that stops a forgery.
    const podNetwork = { antiSpoofing: false };
    cluster = await TestCluster.create("wg", ["cp1", "w1"], { ...mirror.settings, podNetwork });
    cluster.node("cp1").taints = [];
    await cluster.boot(["stranger"]);
    await cluster.up();
    await serveOn(cluster, "cp1");
    await serveOn(cluster, "w1");
    await expectReach(cluster, "cp1", "w1");
  });
  afterAll(async () => {
    await cluster?.dispose();
    await mirror?.stop();
  });

  test("without it, pod traffic is in the clear and any machine on the link can send as a pod", async () => {
    expect(await wire("cp1", "w1")).toEqual({ clear: true, encrypted: false });
    await routeToPods("stranger", "w1");
    const [from, to] = [await place("cp1"), await place("w1")];
    expect(await connects(cluster, { node: "stranger" }, to.pod, 8080)).toBe(true);
    expect(await forgeryArrives(cluster, { node: "stranger" }, from.pod, to)).toBe(true);
  });

  test("turned on in a running cluster, it carries the traffic of pods that keep their MTU", async () => {
    cluster.config.podNetwork.encryption = "wireguard";
    await cluster.up();
    expect(await podMtu(cluster, "w1")).toBe(1500);
    expect(await wire("cp1", "w1")).toEqual({ clear: false, encrypted: true });
    const targets = await clusterTargets(cluster, "cp1");
    const seen = await onTheLink(cluster, "cp1", async () => {
      for (const from of [await place("w1"), { node: "w1" }]) {
        expect(Object.values(await reach(cluster, from, targets))).toEqual(Array(5).fill(true));
      }
    });
    expect(seen).toEqual({ clear: false, encrypted: true });
    await expectReach(cluster, "w1", "cp1");
  });

  test("a machine on the link no longer reaches pods, and a node port still serves it", async () => {
    const [from, to] = [await place("cp1"), await place("w1")];
    expect(await connects(cluster, { node: "stranger" }, to.pod, 8080)).toBe(false);
    expect(await forgeryArrives(cluster, { node: "stranger" }, from.pod, to)).toBe(false);
    await cluster.kubectl("expose", "pod", "w1", "--name=outward", "--type=NodePort", "--port=8080");
    const { nodePort } = (await cluster.get("service", "outward")).spec.ports[0];
    for (const node of ["cp1", "w1"]) {
      const fetch = `curl -sS -m 3 http://${cluster.node(node).address}:${nodePort}`;
      for (const client of ["stranger", "cp1", "w1"]) {
        await eventually(async () => expect((await cluster.on(client, fetch)).trim()).toBe("w1"), 15);
      }
    }
  });

  test("a new worker becomes a peer with no step on the old one, and cannot send from another's range", async () => {
    await cluster.add(["w2"]);
    expect((await cluster.up()).sort()).toEqual(["cp1-admit", "cp1-settle", "w2-node", "w2-prepare"]);
    await serveOn(cluster, "w2");
    const [own, other, to] = [await place("w2"), await place("cp1"), await place("w1")];
    expect(await podMtu(cluster, "w2")).toBe(1440);
    expect(await wire("w2", "w1")).toEqual({ clear: false, encrypted: true });
    expect(await forgeryArrives(cluster, { node: "w2" }, own.pod, to)).toBe(true);
    expect(await forgeryArrives(cluster, { node: "w2" }, other.pod, to)).toBe(false);
  });

  test("a private key is in one file on its node, and nowhere else", async () => {
    const key = (await cluster.on("w1", "wg show bulkhead-wg private-key")).trim();
    expect(await filesHolding(cluster, "w1", [key])).toEqual(["/etc/bulkhead/wireguard.key"]);
    expect(await cluster.on("w1", "stat -c %a /etc/bulkhead/wireguard.key")).toMatch(/^600/);
    const objects = await cluster.get("nodes,configmaps", "-A");
    expect(JSON.stringify([objects, await stateOf(cluster, "--show-secrets"), cluster.transcript])).not.toContain(key);
  });

  test("a node that claims another's key does not get it, and a lost one is no peer", async () => {
    const [victim, thief] = [(await publicKey("w1")).trim(), (await publicKey("w2")).trim()];
    await cluster.on("w2", "cat >/etc/bulkhead/wireguard.pub && systemctl restart bulkhead-follower", victim);
    await eventually(
      async () => expect(JSON.stringify(await cluster.get("node", cluster.name("w2")))).toContain(victim),
      20,
    );
    cluster.node("w1").labels = { settle: "again" };
    await cluster.up();
    const peers = () => cluster.on("cp1", "wg show bulkhead-wg allowed-ips");
    expect(await peers()).toContain(`${victim}\t${cluster.node("w1").address}/32`);
    expect(await peers()).toContain(`${thief}\t${cluster.node("w2").address}/32`);

    cluster.node("w2").lost = true;
    await cluster.up();
    expect(await peers()).not.toContain(thief);
    expect(await connects(cluster, { node: "w2" }, await podAddress(cluster, "w1"), 8080)).toBe(false);
  });

  test("it is back after a power cut", async () => {
    await powerOff(cluster.name("w1"));
    await powerOn(cluster.name("w1"));
    await expectReach(cluster, "w1", "cp1");
    expect(await wire("w1", "cp1")).toEqual({ clear: false, encrypted: true });
    await cluster.expectSound();
  });

  test("turned off, it leaves nothing behind", async () => {
    delete cluster.config.podNetwork.encryption;
    await cluster.up();
    expect(await wire("w1", "cp1")).toEqual({ clear: true, encrypted: false });
    expect((await networkTraces(cluster, "w1")).join()).not.toMatch(/tunnel|bulkhead-wg|wireguard|lookup/);
    await cluster.apply(pod("later", cluster.name("w1")));
    await podAddress(cluster, "later");
    expect(await podMtu(cluster, "later")).toBe(1500);
  });
});
