import { powerOff, powerOn, reimage } from "../../lab";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { callApi, kubeletClient } from "../support/inspect";
import {
  clusterTargets,
  connects,
  forgeryArrives,
  holdWatch,
  networkPolicy,
  networkTraces,
  podAddress,
  reach,
  tokenStatus,
} from "../support/network";
import { expectReach, pod, service, serveOn } from "../support/workloads";

describeInLab("the network contains a node", () => {
  let cluster, targets, lost;
  /** Pods: one named after each worker, and a second on w2. */
  let w1, w2, friend;

  const every = (value: boolean) => Object.fromEntries(Object.keys(targets).map((name) => [name, value]));
  const whoReachesW1 = async () => ({
    friend: await connects(cluster, friend, w1.pod, 8080),
    otherPod: await connects(cluster, w2, w1.pod, 8080),
    otherNode: await connects(cluster, { node: "w2" }, w1.pod, 8080),
    ownNode: await connects(cluster, { node: "w1" }, w1.pod, 8080),
  });
  const enforced = { friend: true, otherPod: false, otherNode: false, ownNode: true };
  const expectEnforced = () => eventually(async () => expect(await whoReachesW1()).toEqual(enforced), 60);
  const forgeries = async () => ({
    podAsPod: await forgeryArrives(cluster, w2, friend.pod, w1),
    podAsNode: await forgeryArrives(cluster, w2, cluster.node("cp1").address, w1),
    nodeAsAnotherRange: await forgeryArrives(cluster, { node: "cp1" }, friend.pod, w1),
    nodeAsTheVictimsRange: await forgeryArrives(cluster, { node: "cp1" }, w1.pod.replace(/\d+$/, "200"), w1),
  });
  const findPods = async () => {
    w1 = { node: "w1", pod: await podAddress(cluster, "w1") };
    w2 = { node: "w2", pod: await podAddress(cluster, "w2") };
    friend = { node: "w2", pod: await podAddress(cluster, "friend") };
  };
  const onlyFriend = networkPolicy("only-friend", {
    podSelector: { matchLabels: { app: "w1" } },
    ingress: [{ from: [{ podSelector: { matchLabels: { app: "friend" } } }] }],
  });

  beforeAll(async () => {
    cluster = await TestCluster.create("net", ["cp1", "w1", "w2"], {}, { networkPolicy: true });
    await cluster.up();
    await serveOn(cluster, "w1");
    await serveOn(cluster, "w2");
    await cluster.apply(pod("friend", cluster.name("w2")));
    await findPods();
    await expectReach(cluster, "w2", "w1");
  });
  afterAll(() => cluster?.dispose());

  test("a pod cannot send as another, nor a node from another's range", async () => {
    expect(await forgeryArrives(cluster, friend, friend.pod, w1)).toBe(true);
    expect(await forgeryArrives(cluster, { node: "w2" }, friend.pod, w1)).toBe(true);
    expect(Object.entries(await forgeries()).filter(([, arrived]) => arrived)).toEqual([]);
  });

  test("a node whose MAC changes is followed", async () => {
    await cluster.on("w2", "ip link set eth0 address 02:00:00:00:77:01");
    await eventually(async () => expect(await connects(cluster, w2, w1.pod, 8080)).toBe(true), 20);
    expect(await cluster.on("w1", "nft list table ip bulkhead-pins")).toContain("02:00:00:00:77:01");
  });

  test("a new cluster enforces NetworkPolicy in both directions, with rights to read and no more", async () => {
    await cluster.apply(
      onlyFriend,
      networkPolicy("no-way-out", { podSelector: { matchLabels: { app: "w1" } }, policyTypes: ["Egress"] }),
    );
    await expectEnforced();
    expect(await connects(cluster, w1, w2.pod, 8080)).toBe(false);
    await cluster.kubectl("delete", "networkpolicy", "no-way-out");
    await eventually(async () => expect(await connects(cluster, w1, w2.pod, 8080)).toBe(true), 20);
    const account = "--as=system:serviceaccount:kube-system:bulkhead-network-policy";
    const can = async (...what) => (await cluster.tryKubectl(["auth", "can-i", "-A", account, ...what])).stdout;
    expect([await can("watch", "pods"), await can("patch", "pods"), await can("list", "secrets")]).toEqual([
      "yes",
      "no",
      "no",
    ]);
    expect(cluster.transcript).not.toContain("NetworkPolicy objects do nothing");
  });

  test("while the engine is down, selected pods get no new connection and others are untouched", async () => {
    await cluster.on("w1", "systemctl stop kubelet && kill $(pgrep -x netpol) && pidwait -x netpol; true");
    expect(await whoReachesW1()).toEqual({ ...enforced, friend: false });
    expect(await connects(cluster, { node: "w1" }, w2.pod, 8080)).toBe(true);
    await cluster.on("w1", "systemctl start kubelet");
    await expectEnforced();
  });

  test("the engine's rules come back after the host's firewall is restarted", async () => {
    await cluster.on("w1", "nft delete table inet kube-network-policies");
    expect(await connects(cluster, w2, w1.pod, 8080)).toBe(true);
    await cluster.on("w1", "systemctl restart bulkhead-network");
    await expectEnforced();
  });

  test("turned off, the guards go, and each attack works", async () => {
    Object.assign(cluster.config, { networkPolicy: { enforce: false }, podNetwork: { antiSpoofing: false } });
    await cluster.up();
    expect(Object.values(await whoReachesW1())).toEqual([true, true, true, true]);
    expect(Object.entries(await forgeries()).filter(([, arrived]) => !arrived)).toEqual([]);
    expect(
      await cluster.kubectl("get", "daemonsets,serviceaccounts,clusterroles,clusterrolebindings", "-A"),
    ).not.toMatch(/bulkhead.network-policy/);
    expect((await networkTraces(cluster, "w1")).join()).not.toMatch(/pins|kube-network-policies/);
  });

  test("turned on again, policies bite by the time that up ends", async () => {
    Object.assign(cluster.config, { networkPolicy: {}, podNetwork: {} });
    await cluster.up();
    expect(await whoReachesW1()).toEqual(enforced);
    await cluster.kubectl("delete", "networkpolicy", "only-friend");
  });

  test("a node can watch the list, and neither change it nor read what lies beside it", async () => {
    const maps = "/api/v1/namespaces/kube-system/configmaps";
    const status = async (path, body?) => (await callApi(cluster, "w2", kubeletClient, path, body)).status;
    const watch = (name) => status(`${maps}?watch=true&timeoutSeconds=1&fieldSelector=metadata.name=${name}`);
    expect([await watch("bulkhead-network"), await watch("coredns-or-any-other")]).toEqual([200, 403]);
    const patch = ["patch", "configmap", "bulkhead-network", "-n", "kube-system", "-p", '{"data":{"list":"{}"}}'];
    const asNode = await cluster.tryKubectl([
      ...patch,
      `--as=system:node:${cluster.name("w2")}`,
      "--as-group=system:nodes",
    ]);
    expect(asNode.all).toContain("Forbidden");
  });

  test("a lost node is cut off, with its open connections and its pods' tokens, once every live node says so", async () => {
    targets = await clusterTargets(cluster, "w1");
    await eventually(async () => expect(await reach(cluster, { node: "w2" }, targets)).toEqual(every(true)), 20);
    expect(await reach(cluster, w2, targets)).toEqual(every(true));
    const token = await cluster.kubectl(
      "exec",
      "w2",
      "--",
      "cat",
      "/var/run/secrets/kubernetes.io/serviceaccount/token",
    );
    expect(await tokenStatus(cluster, token)).toBe(200);
    const watched = await holdWatch(cluster, "w2");
    // As an intruder would, so that the pods and the rules of its Services stay.
    await cluster.on("w2", "systemctl stop kubelet bulkhead-follower && kill -STOP $(pgrep -x kube-proxy)");

    lost = cluster.node("w2");
    lost.lost = true;
    await cluster.on("w1", "systemctl stop bulkhead-follower");
    expect(await cluster.failedUp()).toContain("net-w1 has not applied the list");
    expect(await reach(cluster, { node: "w2" }, targets)).toMatchObject({ pod: true, kubelet: true, api: false });
    await cluster.on("w1", "systemctl start bulkhead-follower");
    expect((await cluster.up()).filter((step) => step.startsWith("w1"))).toEqual([]);

    expect(await reach(cluster, { node: "w2" }, targets)).toEqual(every(false));
    expect(await reach(cluster, w2, targets)).toEqual(every(false));
    await cluster.apply(service("afterwards"));
    expect(await connects(cluster, w1, w2.pod, 8080)).toBe(false);
    expect(await watched()).not.toContain("afterwards");
    expect(await tokenStatus(cluster, token)).toBe(401);
    expect(await connects(cluster, { node: "w2" }, cluster.node("w1").address, 22)).toBe(true);
    expect(await connects(cluster, { node: "w1" }, lost.address, 22)).toBe(true);
  });

  test("it stays cut off after its entry is gone, and on a node that boots with no API", async () => {
    cluster.drop("w2");
    await cluster.up();
    await powerOff(cluster.name("w1"));
    await cluster.on(
      "cp1",
      `nft 'add table ip mute; add chain ip mute in { type filter hook input priority 0; };
      add rule ip mute in ip saddr ${cluster.node("w1").address} drop'`,
    );
    await powerOn(cluster.name("w1"));
    const { kubelet } = targets;
    await eventually(
      async () => expect(await reach(cluster, { node: "w1" }, { kubelet })).toEqual({ kubelet: true }),
      60,
    );
    expect(await reach(cluster, { node: "w2" }, { kubelet })).toEqual({ kubelet: false });
    await cluster.on("cp1", "nft delete table ip mute");
  });

  test("neverCutOff lets an address back, and touches no worker", async () => {
    const { api, kubelet } = targets;
    cluster.config.podNetwork = { neverCutOff: [lost.address] };
    expect(await cluster.up()).toEqual(["cp1-settle"]);
    expect(await reach(cluster, { node: "w2" }, { api, kubelet })).toEqual({ api: true, kubelet: true });
  });

  test("a removed node is wiped and cut off, and a later node can have its address", async () => {
    const { hostKey } = await reimage(cluster.name("w2"));
    const successor = (name) => ({ name: cluster.name(name), address: lost.address, hostKey });
    cluster.config.podNetwork = {};
    cluster.config.nodes.push(successor("w3"));
    await cluster.up();
    cluster.drop("w3");
    await cluster.up();
    expect(await networkTraces(cluster, "w2")).toEqual([]);
    expect(await reach(cluster, { node: "w2" }, { api: targets.api })).toEqual({ api: false });

    cluster.config.nodes.push(successor("w4"));
    expect((await cluster.up()).sort()).toEqual(["cp1-admit", "cp1-settle", "w4-node", "w4-prepare"]);
    await serveOn(cluster, "w4");
    await expectReach(cluster, "w4", "w1");
    await cluster.expectSound();
  });
});
