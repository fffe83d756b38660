import { defaultKubernetesVersion, labNetwork, startMirror } from "../../lab";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { kubeletClient } from "../support/inspect";
import {
  clusterTargets,
  connects,
  expectBulkTransfer,
  forgeryArrives,
  networkPolicy,
  onTheLink,
  podAddress,
  reach,
  runAt,
} from "../support/network";
import { addFarNode, startRouter } from "../support/router";
import { expectReach, serveOn } from "../support/workloads";

describeInLab("nodes in a second subnet, behind a router", () => {
  let cluster, mirror, router;
  // The default podSubnet is exactly nodeSubnet's size, so this takes the places of 10.213.0.224 and up.
  const far = { subnet: "10.213.1.0/27", podRange: "10.244.224.0/19" };
  const place = async (node) => ({ node, pod: await podAddress(cluster, node) });
  const opened = async (from, node) => Object.values(await reach(cluster, from, await clusterTargets(cluster, node)));

  beforeAll(async () => {
    mirror = await startMirror([defaultKubernetesVersion], { networkPolicy: true });
    const config = {
      ...mirror.settings,
      podNetwork: { encryption: "wireguard" },
      httpProxy: { url: "http://proxy.invalid:3128", noProxy: [labNetwork.gateway] },
    };
    cluster = await TestCluster.create("sub", ["cp1", "w1"], config, { networkPolicy: true });
    router = await startRouter(cluster, ["cp1", "w1"]);
    await cluster.up();
    await serveOn(cluster, "w1");
  });
  afterAll(async () => {
    await cluster?.dispose();
    await mirror?.stop();
  });

  test("a subnet and its first node join a running cluster, whose pods stay as they are", async () => {
    const state = async () => [await place("w1"), await cluster.on("w1", "cat /etc/cni/net.d/*")];
    const before = await state();
    cluster.config.extraNodeSubnets = [far];
    await addFarNode(cluster, "far1", 5);
    await cluster.up();
    await serveOn(cluster, "far1");
    expect(await podAddress(cluster, "far1")).toMatch(/^10\.244\.229\./);
    await expectReach(cluster, "far1", "w1");
    await expectReach(cluster, "w1", "far1");
    expect(await state()).toEqual(before);
    expect((await cluster.get("pod", "w1")).status.containerStatuses[0].restartCount).toBe(0);
    const environment = "tr '\\0' '\\n' </proc/$(systemctl show -P MainPID containerd)/environ | grep ^NO_PROXY=";
    expect(await cluster.on("w1", environment)).toContain(far.subnet);
  });

  test("their traffic depends on the router, which sees only the tunnel", async () => {
    const seen = await onTheLink(cluster, "router", () => expectBulkTransfer(cluster, "w1", "far1"));
    expect(seen).toEqual({ clear: false, encrypted: true });
    const [from, to] = [await place("w1"), await place("far1")];
    await cluster.on("router", "sysctl -qw net.ipv4.ip_forward=0");
    const crosses = await connects(cluster, from, to.pod, 8080);
    await cluster.on("router", "sysctl -qw net.ipv4.ip_forward=1");
    expect(crosses).toBe(false);
  });

  test("another node there needs no step on the old workers", async () => {
    await addFarNode(cluster, "far2", 6);
    expect((await cluster.up()).sort()).toEqual(["cp1-admit", "cp1-settle", "far2-node", "far2-prepare"]);
    await serveOn(cluster, "far2");
    await expectReach(cluster, "far2", "far1");
    await cluster.expectSound();
  });

  test("a node sees a pod's own address, and any other machine sees its node's", async () => {
    const sender = async (from, host, address) => {
      const watch = `add table ip seen; add chain ip seen in { type filter hook input priority 0; };
        add rule ip seen in tcp dport 9 ip saddr ${from.pod} counter;
        add rule ip seen in tcp dport 9 ip saddr ${cluster.node(from.node).address} counter`;
      await cluster.on(host, `nft '${watch}'`);
      await connects(cluster, from, address, 9);
      const listing = await cluster.on(host, "nft list table ip seen && nft delete table ip seen");
      return ["pod", "node"].filter((_, index) => [...listing.matchAll(/packets (\d+)/g)][index]![1] !== "0");
    };
    const [near, distant] = [await place("w1"), await place("far1")];
    expect(await sender(near, "far1", cluster.node("far1").address)).toEqual(["pod"]);
    expect(await sender(distant, "w1", cluster.node("w1").address)).toEqual(["pod"]);
    expect(await sender(near, "router", "10.213.1.1")).toEqual(["node"]);
    expect(await sender(distant, "router", router)).toEqual(["node"]);
  });

  test("a node there sends and claims only what is its own, and the router reaches no pod", async () => {
    const [near, other, own] = [await place("w1"), await place("far1"), await place("far2")];
    expect(await forgeryArrives(cluster, { node: "far2" }, own.pod, near)).toBe(true);
    expect(await forgeryArrives(cluster, { node: "far2" }, other.pod, near)).toBe(false);
    expect(await forgeryArrives(cluster, { node: "far2" }, near.pod, other)).toBe(false);
    expect(await forgeryArrives(cluster, own, own.pod.replace(/\d+$/, "99"), near)).toBe(false);
    await cluster.on("router", `ip route add ${far.podRange} via ${cluster.node("far1").address}`);
    expect(await forgeryArrives(cluster, { node: "router" }, router, other)).toBe(false);

    const claim = (ip) =>
      cluster.on(
        "far2",
        `curl -sk --cert ${kubeletClient} -X PATCH -H 'Content-Type: application/merge-patch+json' -d @- \
          'https://127.0.0.1:7445/api/v1/namespaces/default/pods/far2/status?dryRun=All'`,
        JSON.stringify({ status: { podIP: ip, podIPs: [{ ip }] } }),
      );
    expect(await claim(other.pod)).toContain("not this node's to give");
    expect(await claim(own.pod.replace(/\d+$/, "99"))).toMatch(/"kind": ?"Pod"/);
  });

  test("NetworkPolicy tells pods apart across the router", async () => {
    const only = (to, from) =>
      networkPolicy(to, {
        podSelector: { matchLabels: { app: to } },
        ingress: [{ from: [{ podSelector: { matchLabels: { app: from } } }] }],
      });
    await cluster.apply(only("w1", "far1"), only("far1", "w1"));
    const [w1, far1, far2] = [await place("w1"), await place("far1"), await place("far2")];
    const pairs = [
      [far1, w1],
      [w1, far1],
      [far2, w1],
      [far2, far1],
    ];
    await eventually(async () => {
      const results = await Promise.all(pairs.map(([from, to]) => connects(cluster, from!, to!.pod, 8080)));
      expect(results).toEqual([true, true, false, false]);
    }, 30);
    await cluster.kubectl("delete", "networkpolicy", "--all");
  });

  test("a subnet that nodes use cannot go or move, with a preview or without", async () => {
    const dropAll = (config) => {
      config.nodes = config.nodes.slice(0, 2);
      delete config.extraNodeSubnets;
    };
    expect(await cluster.refusal(dropAll)).toContain("take away the pod range of sub-far1, sub-far2");
    cluster.config.extraNodeSubnets = [{ ...far, podRange: "10.244.192.0/19" }];
    const message = await cluster.failedUp().finally(() => (cluster.config.extraNodeSubnets = [far]));
    expect(message).toContain("would change the pod range of 10.213.1.5, 10.213.1.6");
    expect(await cluster.on("w1", "cat /etc/bulkhead/network.json")).toContain(far.podRange);
  });

  test("a lost node there is cut off, and so is one that is removed", async () => {
    const lost = await place("far2");
    expect(await opened(lost, "w1")).toEqual(Array(5).fill(true));
    cluster.node("far2").lost = true;
    cluster.drop("far1");
    await cluster.up();
    for (const node of ["far1", "far2"]) expect(await opened({ node }, "w1")).toEqual(Array(5).fill(false));
    expect(await connects(cluster, { node: "router" }, cluster.node("cp1").address, 6443)).toBe(true);
    expect(await cluster.on("w1", "nft list table ip bulkhead-cut-off")).toContain("10.244.229.0-10.244.230.255");
    expect(await runAt(cluster, { node: "w1" }, "wg show bulkhead-wg allowed-ips")).not.toContain("10.213.1.");
  });

  test("the empty subnet goes, and its former nodes stay cut off", async () => {
    cluster.drop("far2");
    delete cluster.config.extraNodeSubnets;
    await cluster.up();
    const traces =
      "nft list table ip bulkhead; nft list table ip bulkhead-tunnel; cat /etc/bulkhead/{network.json,proxy.env}";
    expect(await cluster.on("w1", traces)).not.toContain("10.213.1.");
    expect(await connects(cluster, { node: "far2" }, cluster.node("cp1").address, 6443)).toBe(false);
    await cluster.expectSound();
  });
});
