import { defaultKubernetesVersion, powerOff, powerOn, startMirror } from "../../lab";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import {
  connects,
  expectBulkTransfer,
  forgeryArrives,
  networkPolicy,
  networkTraces,
  onTheLink,
  podAddress,
  podMtu,
} from "../support/network";
import { expectReach, serveOn } from "../support/workloads";

// Under emulation this takes longer than CI has.
const describeOutsideCi = process.env.CI ? describe.skip : describeInLab;
jest.setTimeout(3600 * 1000);

describeOutsideCi("WireGuard and NetworkPolicy in a virtual machine's own kernel", () => {
  let cluster, mirror;
  const place = async (node) => ({ node, pod: await podAddress(cluster, node) });

  async function expectEncrypted() {
    await eventually(() => cluster.kubectl("exec", "guest", "--", "true"), 600);
    await expectReach(cluster, "guest", "cp1");
    const seen = await onTheLink(cluster, "guest", () => expectBulkTransfer(cluster, "guest", "cp1"));
    expect(seen).toEqual({ clear: false, encrypted: true });
  }

  beforeAll(async () => {
    const flavour = { networkPolicy: true };
    mirror = await startMirror([defaultKubernetesVersion], flavour);
    const config = { ...mirror.settings, podNetwork: { encryption: "wireguard" } };
    cluster = await TestCluster.create("vm", ["cp1"], config, flavour);
    await cluster.add(["guest"], { vm: true });
    cluster.node("cp1").taints = [];
    await cluster.up();
    await serveOn(cluster, "cp1");
    await serveOn(cluster, "guest");
  });
  afterAll(async () => {
    await cluster?.dispose();
    await mirror?.stop();
  });

  test("a new cluster's pod traffic goes through the kernel's WireGuard", async () => {
    await expectEncrypted();
    expect(JSON.parse(await cluster.on("guest", "ip -j -d link show bulkhead-wg"))[0].linkinfo.info_kind).toBe(
      "wireguard",
    );
    expect(await podMtu(cluster, "guest")).toBe(1440);
    await expectBulkTransfer(cluster, "cp1", "guest");
  });

  test("it takes from a peer only that peer's range", async () => {
    const [own, to] = [await place("cp1"), await place("guest")];
    expect(await forgeryArrives(cluster, { node: "cp1" }, own.pod, to)).toBe(true);
    expect(await forgeryArrives(cluster, { node: "cp1" }, "10.244.200.2", to)).toBe(false);
  });

  test("a policy bites through nftables' own queue", async () => {
    const [from, to] = [await place("cp1"), await place("guest")];
    const expectOpen = (open) => eventually(async () => expect(await connects(cluster, from, to.pod, 8080)).toBe(open));
    await cluster.apply(networkPolicy("closed", { podSelector: { matchLabels: { app: "guest" } } }));
    await expectOpen(false);
    expect(await cluster.on("guest", "nft list table inet kube-network-policies")).toMatch(/queue (to|num) 100/);
    await expectReach(cluster, "guest", "cp1");
    await cluster.kubectl("delete", "networkpolicy", "closed");
    await expectOpen(true);
  });

  test("networkd leaves the tunnel's routing alone", async () => {
    await cluster.on("guest", "networkctl reconfigure eth0 && /usr/lib/systemd/systemd-networkd-wait-online -i eth0");
    expect((await networkTraces(cluster, "guest")).filter((line) => line.includes("lookup"))).toHaveLength(2);
    await expectEncrypted();
  });

  test("it is back after a power cut", async () => {
    await powerOff(cluster.name("guest"));
    await powerOn(cluster.name("guest"));
    await expectEncrypted();
  });
});
