import { bootHosts, execOnHost, labUnavailableReason, type Mirror, removeHosts, startMirror } from "../../lab";

const host = "lab-mirror";
const versions = ["1.33.4", "1.34.3"];
let mirror: Mirror;
let endOfLife: Mirror;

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
    [mirror, endOfLife] = await Promise.all([
      startMirror(versions),
      startMirror(versions, { expiredKeyFor: ["1.33"] }),
      bootHosts([host], { bare: true }),
    ]);
  });

  afterAll(async () => {
    await mirror?.stop();
    await endOfLife?.stop();
    await removeHosts([host]);
  });

  it("starts with nothing of Kubernetes", async () => {
    expect(await sh("command -v containerd kubelet kubeadm curl gpg sudo || true")).toBe("/usr/bin/sudo");
  });

  it("installs Debian's packages under Debian's signature", async () => {
    const { osMirror } = mirror.settings.packages;
    const suites = [`${osMirror} trixie`, `${osMirror} trixie-updates`, `${osMirror}-security trixie-security`];
    await sh(`printf 'deb %s main\\n' ${suites.map((suite) => `"${suite}"`).join(" ")} >/etc/apt/sources.list`);
    await install("curl gpg gpgv containerd");
    expect(await sh("apt-cache policy")).toContain("l=Debian-Security");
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

  it("offers, for a minor past its end of life, the expired copy of the key that the others have extended", async () => {
    const { repository, keyFingerprint } = endOfLife.settings.packages;
    const fetch = (file: string) => `curl -fsS ${repository}/${file}`;
    const key = (minor: string) => fetch(`v${minor}/deb/Release.key`);
    const listed = (minor: string) => sh(`${key(minor)} | gpg --show-keys --with-colons`);
    expect(await listed("1.33")).toMatch(new RegExp(`^pub:e:.*\\nfpr:+${keyFingerprint}:`));
    expect(await listed("1.34")).toMatch(new RegExp(`^pub:-:.*\\nfpr:+${keyFingerprint}:`));

    // Debian 13's apt verifies with sqv, and Ubuntu's with gpgv.
    await sh(`echo "deb [signed-by=/etc/apt/keyrings/k.gpg] ${repository}/v1.33/deb/ /" \
      >/etc/apt/sources.list.d/kubernetes.list`);
    const verdicts = async (...minors: string[]) => {
      await sh(`export GNUPGHOME=$(mktemp -d)
        { ${minors.map(key).join("; ")}; } | gpg --no-autostart --import
        gpg --no-autostart --export >/etc/apt/keyrings/k.gpg`);
      const gpgv = `${fetch("v1.33/deb/InRelease")} | gpgv --status-fd 1 --keyring /etc/apt/keyrings/k.gpg || true`;
      return {
        apt: await sh("apt-get update --error-on=any").then(
          () => "accepted",
          (error) => /No binding signature/.exec(error.message)?.[0] ?? error.message,
        ),
        gpgv: /GOODSIG|EXPKEYSIG/.exec(await sh(gpgv))?.[0],
      };
    };
    expect(await verdicts("1.33")).toEqual({ apt: "accepted", gpgv: "EXPKEYSIG" });
    expect(await verdicts("1.34")).toEqual({ apt: "No binding signature", gpgv: "GOODSIG" });
    expect(await verdicts("1.33", "1.34")).toEqual({ apt: "accepted", gpgv: "GOODSIG" });
  });

  it("refuses options that name nothing it could serve", async () => {
    await expect(startMirror(versions, { expiredKeyFor: ["1.32"] })).rejects.toThrow("serves 1.33, 1.34");
    await expect(startMirror(versions, { etcdTags: ["latest"] })).rejects.toThrow("not an etcd image tag");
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
    expect(await run("etcd:3.5.16-0", "etcdctl version")).toContain("3.5.16");
    await expect(run("etcd:3.5.16-0", "etcdutl version")).rejects.toThrow(/"etcdutl": executable file not found/);
    expect(await run("coredns:v1.8.4", "/coredns -version")).toContain("1.8.4");
    await expect(pull("kube-scheduler:v1.32.3")).rejects.toThrow();
  });
});
