import { bootHosts, execOnHost, labUnavailableReason, type Mirror, removeHosts, startMirror } from "../../lab";

const host = "lab-mirror";
let mirror: Mirror;

async function sh(script: string) {
  const { exitCode, stdout, stderr } = await execOnHost(host, ["bash", "-euo", "pipefail", "-c", script]);
  if (exitCode !== 0) throw new Error(`${script}\n${stdout}\n${stderr}`);
  return stdout;
}

const install = (packages: string) =>
  sh(
    `apt-get update --error-on=any && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ${packages}`,
  );
const useMinor = (minor: string) =>
  sh(`echo "deb [signed-by=/etc/apt/keyrings/k.asc] ${mirror.settings.packages.repository}/v${minor}/deb/ /" \
    >/etc/apt/sources.list.d/kubernetes.list`);

(labUnavailableReason() && !process.env.CI ? describe.skip : describe)("a bare host and the lab's mirror", () => {
  beforeAll(async () => {
    await removeHosts([host]);
    [mirror] = await Promise.all([startMirror(["1.33.4", "1.34.3"]), bootHosts([host], { bare: true })]);
  });

  afterAll(async () => {
    await mirror?.stop();
    await removeHosts([host]);
  });

  it("starts with nothing of Kubernetes", async () => {
    expect(await sh("command -v containerd kubelet kubeadm curl gpg sudo || true")).toBe("/usr/bin/sudo");
  });

  it("installs Debian's packages under Debian's signature", async () => {
    await sh(`echo "deb ${mirror.settings.packages.osMirror} trixie main" >/etc/apt/sources.list`);
    await install("curl gpg containerd");
    expect(await sh("systemctl is-active containerd")).toBe("active");
  });

  it("has apt refuse the Kubernetes repository until its key is trusted", async () => {
    const { repository, keyFingerprint } = mirror.settings.packages;
    await sh(`echo "deb ${repository}/v1.33/deb/ /" >/etc/apt/sources.list.d/kubernetes.list`);
    await expect(sh("apt-get update --error-on=any")).rejects.toThrow(/not signed/);

    await sh(`curl -fsS ${repository}/v1.33/deb/Release.key -o /etc/apt/keyrings/k.asc`);
    expect(await sh("gpg --show-keys --with-colons /etc/apt/keyrings/k.asc")).toContain(`:${keyFingerprint}:`);
  });

  it("installs one release and upgrades to the next, keeping the operator's flags", async () => {
    await useMinor("1.33");
    await install("kubeadm=1.33.4-1.1 kubelet=1.33.4-1.1");
    expect(await sh("kubeadm version -o short; systemctl is-enabled kubelet; ls /opt/cni/bin/ptp")).toBe(
      "v1.33.4\nenabled\n/opt/cni/bin/ptp",
    );
    await sh("echo KUBELET_EXTRA_ARGS=--v=3 >/etc/default/kubelet");

    await useMinor("1.34");
    await install("kubeadm=1.34.3-1.1 kubelet=1.34.3-1.1");
    expect(await sh("kubelet --version; cat /etc/default/kubelet")).toBe(
      "Kubernetes v1.34.3\nKUBELET_EXTRA_ARGS=--v=3",
    );
  });

  it("serves images that containerd pulls and runs", async () => {
    const url = mirror.settings.registryMirrors["images.lab.test"];
    await sh(`mkdir -p /root/hosts/images.lab.test; echo '[host."${url}"]' >/root/hosts/images.lab.test/hosts.toml`);
    const pull = (image: string) => sh(`ctr images pull --hosts-dir /root/hosts images.lab.test/${image}`);
    const run = async (image: string, command: string) => {
      await pull(image);
      return sh(`ctr run --rm --net-host images.lab.test/${image} once ${command}`);
    };

    expect(await run("kube-scheduler:v1.33.4", "kube-scheduler --version")).toBe("Kubernetes v1.33.4");
    expect(await run("etcd:3.5.16-0", "etcdutl version")).toContain("3.5.16");
    expect(await run("coredns:v1.8.4", "coredns -version")).toContain("1.8.4");
    await expect(pull("kube-scheduler:v1.32.3")).rejects.toThrow();
  });
});
