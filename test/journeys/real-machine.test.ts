import execa from "execa";
import { randomUUID } from "node:crypto";
import { defaultKubernetesVersion, guestDisk, powerOff, powerOn, startMirror } from "../../lab";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { filesHolding, privateKeys, spellingsOf } from "../support/inspect";
import { expectReach, serveOn } from "../support/workloads";

// Under emulation this takes longer than CI has.
const describeOutsideCi = process.env.CI ? describe.skip : describeInLab;
const patienceSeconds = 1800;
jest.setTimeout(2 * patienceSeconds * 1000);

describeOutsideCi("a virtual machine, with a kernel and a disk of its own", () => {
  let cluster, mirror, firstUp, enrolmentKey, firstRoutes;
  const onGuest = (script, input?) => cluster.on("guest", script, input);
  const podRoutes = () => onGuest("ip route show proto 213");
  const activeSwap = () => onGuest("swapon --noheadings --show=NAME");
  const bootId = () => onGuest("cat /proc/sys/kernel/random/boot_id");

  async function rawDiskHolds(texts) {
    const disk = guestDisk(cluster.name("guest"));
    const { exitCode } = await execa("grep", ["-qFf", "-", disk], { input: texts.join("\n"), reject: false });
    expect([0, 1]).toContain(exitCode);
    return exitCode === 0;
  }

  async function routesAroundNetworkdRestart() {
    const before = await podRoutes();
    await onGuest("systemctl restart systemd-networkd && /usr/lib/systemd/systemd-networkd-wait-online -i eth0");
    return { before, after: await podRoutes() };
  }

  /** Waits for something on the guest, unless the first `up` ends before it. */
  async function duringFirstUp(check) {
    let ended;
    void firstUp.then((result) => (ended = result));
    const found = await eventually(() => (ended ? undefined : check()), patienceSeconds);
    if (ended) throw new Error(`The first up ended before the join:\n${ended.all.slice(-6000)}`);
    return found;
  }

  async function expectTrafficBothWays() {
    await eventually(() => cluster.kubectl("exec", "guest", "--", "true"), 600);
    await expectReach(cluster, "guest", "cp1");
    await expectReach(cluster, "cp1", "guest");
    // The DNS Service may pick a server on the same node, so these ask the one on the other.
    const { items } = await cluster.get("pods", "-n", "kube-system", "-l", "k8s-app=kube-dns");
    for (const [from, to] of [
      ["guest", "cp1"],
      ["cp1", "guest"],
    ]) {
      const server = items.find(({ spec }) => spec.nodeName === cluster.name(to)).status.podIP;
      const address = (await cluster.get("service", to)).spec.clusterIP;
      const lookup = ["exec", from, "--", "nslookup", "-type=a", `${to}.default.svc.cluster.local`, server];
      await eventually(async () => expect(await cluster.kubectl(...lookup)).toContain(address));
    }
  }

  /** Replaces one CoreDNS pod while the control plane takes none, so that each node has one. */
  async function moveOneDnsServerToGuest() {
    const selector = ["-n", "kube-system", "-l", "k8s-app=kube-dns"];
    const { items } = await cluster.get("pods", ...selector);
    if (items.some(({ spec }) => spec.nodeName === cluster.name("guest"))) return;
    await cluster.kubectl("cordon", cluster.name("cp1"));
    await cluster.kubectl("delete", "pod", "-n", "kube-system", items[0].metadata.name);
    await cluster.kubectl("wait", "pods", ...selector, "--for=condition=Ready", "--timeout=600s");
    await cluster.kubectl("uncordon", cluster.name("cp1"));
  }

  beforeAll(async () => {
    mirror = await startMirror([defaultKubernetesVersion]);
    cluster = await TestCluster.create("real", ["cp1"], mirror.settings);
    await cluster.add(["guest"], { vm: true });
    cluster.node("cp1").taints = [];
    // With the kubelet's default, Bulkhead turns swap off.
    delete cluster.config.kubelet.failSwapOn;
  });
  afterAll(async () => {
    await cluster?.dispose();
    await mirror?.stop();
  });

  test("it starts bare, with cgroup v2, AppArmor, systemd-networkd and swap", async () => {
    expect((await cluster.tryOn("guest", "command -v containerd kubeadm")).stdout).toBe("");
    expect(await onGuest("uname -r; stat -fc %T /sys/fs/cgroup; aa-enabled")).toMatch(/deb13.*\ncgroup2fs\nYes/);
    expect(await onGuest("networkctl list eth0")).toMatch(/routable +configured/);
    await onGuest(`set -e; fallocate -l 64M /swapfile; chmod 600 /swapfile; mkswap /swapfile
      echo '/swapfile none swap sw 0 0' >>/etc/fstab; swapon -a; sync`);
    expect(await activeSwap()).toBe("/swapfile");
  });

  test("it is prepared through the mirror, and starts to join with its key in memory only", async () => {
    // Holds kubeadm at the point where it has written its bootstrap kubeconfig, until the power cut empties /run.
    await onGuest(
      "install -D -m 644 /dev/stdin /run/systemd/system/kubelet.service.d/99-stall.conf",
      "[Service]\nExecStart=\nExecStart=sleep infinity\n",
    );
    firstUp = cluster.tryUp();
    await duringFirstUp(() => onGuest("timeout 60 sh -c 'until test -x /usr/bin/kubeadm; do sleep 3; done'"));
    enrolmentKey = await duringFirstUp(async () =>
      spellingsOf((await privateKeys(cluster))[`cluster-${cluster.name("guest")}-enrolment`]!),
    );
    await duringFirstUp(() => onGuest("test -s /etc/kubernetes/bootstrap-kubelet.conf && pidof kubeadm"));
    const search = "grep -rlsFf - -D skip /run /etc /tmp /root /home /var/lib/kubelet /var/log /var/tmp; true";
    const files = (await onGuest(search, enrolmentKey.join("\n"))).split("\n");
    expect(files).toContain("/run/bulkhead/bootstrap.conf");
    expect(files.filter((file) => !file.startsWith("/run/bulkhead/"))).toEqual([]);
    // Only in this boot is systemd-networkd older than Bulkhead's settings. The last test judges the outcome.
    firstRoutes = await routesAroundNetworkdRestart();
  });

  test("a power cut in mid-join loses unsynced writes, and leaves no key in a file or on the raw disk", async () => {
    const [synced, unsynced] = [randomUUID(), randomUUID()];
    await onGuest("pidof kubeadm && dd of=/root/synced conv=fsync", synced);
    await onGuest("cat >/root/unsynced", unsynced);
    await powerOff(cluster.name("guest"));
    expect(await rawDiskHolds([synced])).toBe(true);
    expect(await rawDiskHolds([unsynced])).toBe(false);
    expect(await rawDiskHolds(enrolmentKey)).toBe(false);

    await powerOn(cluster.name("guest"));
    expect((await firstUp).exitCode).not.toBe(0);
    expect(await filesHolding(cluster, "guest", [...enrolmentKey, synced])).toEqual(["/root/synced"]);
    expect(await onGuest("ls /etc/kubernetes")).not.toContain("bootstrap");
  });

  test("the next up completes the join, and leaves no key either", async () => {
    await cluster.up();
    await eventually(async () => expect(await cluster.readyNodes()).toEqual(["cp1", "guest"]));
    expect(await activeSwap()).toBe("");
    await onGuest("sync");
    expect(await rawDiskHolds(enrolmentKey)).toBe(false);
  });

  test("pod traffic and DNS pass both ways, with pods confined by AppArmor", async () => {
    await serveOn(cluster, "cp1");
    await serveOn(cluster, "guest");
    await moveOneDnsServerToGuest();
    await expectTrafficBothWays();
    expect(await cluster.kubectl("exec", "guest", "--", "cat", "/proc/self/attr/current")).toContain("(enforce)");
  });

  test("after a reboot it forwards, routes, filters and has no swap, and pods reach each other", async () => {
    const network = () => Promise.all([podRoutes(), onGuest("nft --stateless list table ip bulkhead")]);
    const [before, lastBoot] = [await network(), await bootId()];
    await cluster.tryOn("guest", "systemctl reboot");
    await eventually(async () => expect(await bootId()).not.toBe(lastBoot), 900);
    await eventually(() => onGuest("systemctl is-active kubelet"), 600);
    expect(await onGuest("cat /proc/sys/net/ipv4/ip_forward")).toBe("1");
    expect(await network()).toEqual(before);
    expect(await activeSwap()).toBe("");
    await eventually(expectTrafficBothWays, 600);
    await cluster.expectSound();
  });

  test("its routes outlast a restart of systemd-networkd, in the first up's boot and in a later one", async () => {
    for (const { before, after } of [firstRoutes, await routesAroundNetworkdRestart()]) {
      expect(before).toContain(`via ${cluster.node("cp1").address} `);
      expect(after).toBe(before);
    }
  });
});
