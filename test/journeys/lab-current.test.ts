import { type Mirror, startMirror, testImage } from "../../lab";
import { labStackConfig } from "../../lab/stack-config";
import { describeInLab, eventually, TestCluster } from "../support/cluster";

/** With an empty cache, containerd, CoreDNS and etcd are compiled first. */
const compileTimeout = 60 * 60_000;

describeInLab("the lab's current flavour", () => {
  let cluster: TestCluster;

  beforeAll(async () => {
    cluster = await TestCluster.create("lab-current", []);
    cluster.config = { ...labStackConfig([], { current: true }), kubernetesVersion: "1.34.3" };
    await cluster.add(["cp1"], { current: true, kubernetesVersion: "1.34.3" });
  }, compileTimeout);

  afterAll(() => cluster?.dispose());

  it("has containerd 2 from a package", async () => {
    // A host counts as booted once sshd is up, which may be before containerd.
    expect(await eventually(() => cluster.on("cp1", "ctr version"))).toMatch(/Server:\n\s+Version:\s+v2\./);
    expect(await cluster.on("cp1", "dpkg --search /usr/bin/containerd")).toBe("containerd.io: /usr/bin/containerd");
  });

  it("runs a cluster on the etcd, CoreDNS and Corefile that kubeadm picks", async () => {
    expect(Object.keys(cluster.config).filter((key) => ["etcd", "dns"].includes(key))).toEqual([]);
    await cluster.up();
    const system = (...args: string[]) => cluster.kubectl("--namespace=kube-system", ...args);
    await system("rollout", "status", "deployment/coredns", "--timeout=180s");

    const { status } = await cluster.get("node", cluster.name("cp1"));
    expect(status.nodeInfo.containerRuntimeVersion).toMatch(/^containerd:\/\/2\./);
    await eventually(async () =>
      expect(await system("exec", `etcd-${cluster.name("cp1")}`, "--", "etcd", "--version")).toContain("3.6.5"),
    );
    expect(await system("logs", "deployment/coredns")).toContain("CoreDNS-1.12.1");
    expect(await system("get", "configmap/coredns", "--output=jsonpath={.data.Corefile}")).toMatch(
      /forward \. \/etc\/resolv\.conf.*disable success.*loop/s,
    );
    const { spec } = await cluster.get("--namespace=kube-system", "service/kube-dns");
    const lookup = `nslookup -type=a kubernetes.default.svc.cluster.local ${spec.clusterIP}`;
    await eventually(async () =>
      expect(await cluster.on("cp1", `ctr -n k8s.io run --rm --net-host ${testImage} dns ${lookup}`)).toMatch(
        /Name:\s+kubernetes\.default\.svc\.cluster\.local\nAddress: /,
      ),
    );
  });

  describe("its mirror", () => {
    let mirror: Mirror;

    beforeAll(async () => {
      mirror = await startMirror(["1.32.3", "1.33.4", "1.34.3"], { current: true, etcdTags: ["3.6.4-0"] });
    }, compileTimeout);

    afterAll(() => mirror?.stop());

    it.each([
      { tag: "3.5.16-0", version: "3.5.16", hasEtcdutl: false },
      { tag: "3.5.21-0", version: "3.5.21", hasEtcdutl: false },
      { tag: "3.6.4-0", version: "3.6.5", hasEtcdutl: false },
      { tag: "3.6.5-0", version: "3.6.5", hasEtcdutl: true },
    ])("serves etcd $tag with the official image's tools", async ({ tag, version, hasEtcdutl }) => {
      const image = `images.lab.test/etcd:${tag}`;
      await cluster.on(
        "cp1",
        `mkdir -p /root/hosts/images.lab.test
      echo '[host."${mirror.settings.registryMirrors["images.lab.test"]}"]' >/root/hosts/images.lab.test/hosts.toml
      ctr images pull --hosts-dir /root/hosts ${image}`,
      );
      const run = (command: string) => cluster.on("cp1", `ctr run --rm --net-host ${image} once ${command}`);

      expect(await run("etcd --version")).toContain(`etcd Version: ${version}\n`);
      expect(await run("etcdctl version")).toContain(`etcdctl version: ${version}\n`);
      if (hasEtcdutl) expect(await run("etcdutl version")).toContain(version);
      else await expect(run("etcdutl version")).rejects.toThrow(/"etcdutl": executable file not found/);
    });
  });
});
