import { radiusOf } from "../support/breaches";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { expectReach, serveOn } from "../support/workloads";

describeInLab("CoreDNS's reads stay off workers", () => {
  let cluster: TestCluster;

  const system = (...args: string[]) => cluster.kubectl("-n", "kube-system", ...args);
  const budgets = () => system("get", "poddisruptionbudgets", "-o", "name");
  const listsPods = async () =>
    (
      await cluster.tryKubectl([
        "auth",
        "can-i",
        "list",
        "pods",
        "-A",
        "--as=system:serviceaccount:kube-system:coredns",
      ])
    ).stdout === "yes";
  const isPinned = async () =>
    "node-role.kubernetes.io/control-plane" in
    (await cluster.get("-n", "kube-system", "deployment", "coredns")).spec.template.spec.nodeSelector;

  async function hostsOfDns() {
    await system("rollout", "status", "deployment/coredns", "--timeout=120s");
    const { items } = await cluster.get("-n", "kube-system", "pods", "-l", "k8s-app=kube-dns");
    return items
      .filter(({ metadata }) => !metadata.deletionTimestamp)
      .map(({ spec }) => spec.nodeName.replace(cluster.name(""), ""));
  }

  /** Asks CoreDNS's Service from a pod, with one try for each question. */
  async function whileResolving(work: () => Promise<unknown>) {
    const ask = "timeout 3 nslookup -type=a w1.default.svc.cluster.local >/dev/null && echo ok || date";
    const inPod = (script: string) => cluster.kubectl("exec", "w1", "--", "sh", "-c", script);
    await inPod(`touch /tmp/asking; while [ -f /tmp/asking ]; do ${ask}; sleep 0.2; done >/tmp/answers 2>&1 &`);
    await work();
    const answers = (await inPod("rm /tmp/asking; cat /tmp/answers")).split("\n");
    expect(answers.length).toBeGreaterThan(20);
    expect(answers.filter((answer) => answer !== "ok")).toEqual([]);
  }

  beforeAll(async () => {
    cluster = await TestCluster.create("dns", ["cp1", "w1"]);
    // As in kubeadm's own Corefile.
    const { dns } = cluster.config;
    dns.corefile = dns.corefile.replace("health", "health {\n        lameduck 5s\n    }");
    await cluster.up();
    await serveOn(cluster, "w1");
  });
  afterAll(() => cluster?.dispose());

  test("with one control plane it may run anywhere, and resolves with no right to list pods", async () => {
    await expectReach(cluster, "w1", "w1");
    expect([await isPinned(), await listsPods(), await budgets()]).toEqual([false, false, ""]);
    expect(await hostsOfDns()).toHaveLength(2);
  });

  test("with a second, whatever its taints, it moves to the control planes and no request is lost", async () => {
    await cluster.add(["cp2"]);
    cluster.node("cp2").taints = [{ key: "own", value: "taint", effect: "NoSchedule" }];
    await whileResolving(async () => {
      await cluster.up();
      expect((await hostsOfDns()).filter((host) => !host.startsWith("cp"))).toEqual([]);
    });
    const [worker] = (await radiusOf(cluster, cluster.name("w1"))).nodes;
    await eventually(async () =>
      expect(await system("get", "pods", "-l", "k8s-app=kube-dns", "-o", "wide")).not.toContain(worker.name),
    );
    expect((await radiusOf(cluster, worker.name)).nodes[0].accounts.own).not.toContain("kube-system/coredns");
  });

  test("each control plane can be drained in turn, and no request is lost", async () => {
    await whileResolving(async () => {
      for (const [drained, other] of [
        ["cp1", "cp2"],
        ["cp2", "cp1"],
      ]) {
        await cluster.kubectl("drain", cluster.name(drained), "--ignore-daemonsets", "--timeout=120s");
        expect(await hostsOfDns()).toEqual([other, other]);
        await cluster.kubectl("uncordon", cluster.name(drained));
      }
    });
  });

  test("a Corefile with `pods verified` gets the right back", async () => {
    const { dns } = cluster.config;
    const trimmed = dns.corefile;
    dns.corefile = trimmed.replace("pods insecure", "pods verified");
    await cluster.up();
    expect([await isPinned(), await listsPods()]).toEqual([true, true]);
    dns.corefile = trimmed;
  });

  test("turned off, it is as kubeadm makes it, and turned on again it is confined", async () => {
    for (const onControlPlanes of [false, true]) {
      cluster.config.dns.onControlPlanes = onControlPlanes;
      await cluster.up();
      expect([await isPinned(), !(await listsPods()), (await budgets()) !== ""]).toEqual(
        Array(3).fill(onControlPlanes),
      );
      expect(await hostsOfDns()).toHaveLength(2);
    }
    await cluster.expectSound();
  });

  // Last, because the lab's CoreDNS is too old for kubeadm's Corefile.
  test("with no Corefile declared it gets kubeadm's, and an edit by hand stays", async () => {
    const corefile = async () => (await cluster.get("-n", "kube-system", "configmap", "coredns")).data.Corefile;
    delete cluster.config.dns.corefile;
    await cluster.up();
    expect([await corefile(), await listsPods()]).toEqual([expect.stringContaining("forward ."), false]);

    const Corefile = (await corefile()).replace("pods insecure", "pods verified");
    await system("patch", "configmap", "coredns", "-p", JSON.stringify({ data: { Corefile } }));
    cluster.config.repair = "again";
    await cluster.up();
    expect([await corefile(), await listsPods()]).toEqual([Corefile, true]);
  });
});
