import { startMirror } from "../../lab";
import { debianCodename } from "../../lab/versions";
import { describeInLab, TestCluster } from "../support/cluster";

const kubernetesVersion = "1.33.4";
const kubernetesList = "/etc/apt/sources.list.d/bulkhead-kubernetes.list";
// Ubuntu's apt checks signatures with gpgv, which refuses an expired key. Debian 13's uses sqv, which does not.
const useGpgv = "APT::Key::GPGVCommand=/usr/bin/gpgv";

describeInLab("apt on a host of a Kubernetes version whose repository has an expired key", () => {
  let cluster, mirror;
  const onHost = (script) => cluster.on("cp1", `set -e\n${script}`);
  const invocationOf = (unit) => onHost(`systemctl show -P InvocationID ${unit}`);

  /** The exit codes of the user's own `apt-get update` of that repository, with each way to check signatures. */
  async function aptUpdates() {
    const update = (option) => `
      apt-get update --error-on=any -o Dir::Etc::SourceList=${kubernetesList} -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::State::Lists="$(mktemp -d)" ${option}`;
    const withoutSettings = "echo 'Dir::Etc::Parts \"/dev/null\";' >/tmp/apt.conf; export APT_CONFIG=/tmp/apt.conf";
    const exitCode = async (option) => (await cluster.tryOn("cp1", withoutSettings + update(option))).exitCode;
    return { gpgv: await exitCode(`-o ${useGpgv}`), sqv: await exitCode("") };
  }

  /** Runs an up while another dpkg holds the lock, until the step has tried `command` and `meanwhile` is done. */
  async function upWhileDpkgIsBusy(command, meanwhile) {
    await onHost("systemd-run -u other-dpkg sh -c 'sleep infinity | dpkg --set-selections'");
    const watch = onHost(`timeout 300 sh -c 'until pgrep -f "^${command}"; do sleep 0.02; done'`);
    const busy = watch.then(meanwhile).finally(() => onHost("systemctl stop other-dpkg"));
    await Promise.all([cluster.up(), busy]);
  }

  beforeAll(async () => {
    mirror = await startMirror([kubernetesVersion, "1.34.3"], { expiredKeyFor: ["1.33"] });
    const config = { ...mirror.settings, kubernetesVersion };
    cluster = await TestCluster.create("apt", ["cp1"], config, { kubernetesVersion });
    await onHost(`
      echo 'deb ${mirror.settings.packages.osMirror} ${debianCodename} main' >/etc/apt/sources.list
      apt-get update
      DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends gpgv needrestart
      echo '${useGpgv.replace("=", ' "')}";' >/etc/apt/apt.conf.d/gpgv
      dpkg --purge kubeadm kubectl kubelet`);
  });
  afterAll(async () => {
    await cluster?.dispose();
    await mirror?.stop();
  });

  test("a first install outlasts an unattended upgrade, whose needrestart spares the step and Azure's agent", async () => {
    const units = ["bulkhead-step", "walinuxagent", "bystander"];
    for (const unit of units.slice(1)) await onHost(`systemd-run -u ${unit} bash -c 'sleep infinity & wait'`);
    await upWhileDpkgIsBusy("apt-get .*install", async () => {
      const before = await Promise.all(units.map(invocationOf));
      // As an upgrade of Bash would, this leaves all three running a file that is gone.
      await onHost("cp -p /usr/bin/bash /usr/bin/bash.new; mv /usr/bin/bash.new /usr/bin/bash; needrestart -l -r a");
      const after = await Promise.all(units.map(invocationOf));
      expect(units.filter((_, index) => after[index] !== before[index])).toEqual(["bystander"]);
    });
    expect(await onHost("kubelet --version")).toContain(kubernetesVersion);
  });

  test("the key that it installed serves the user's own apt", async () => {
    expect(await aptUpdates()).toEqual({ gpgv: 0, sqv: 0 });
  });

  test("osMirror gave the suites of updates and of security fixes too", async () => {
    const lists = await onHost("ls /var/lib/apt/lists");
    for (const suite of ["updates", "security"]) expect(lists).toContain(`_${debianCodename}-${suite}_InRelease`);
  });

  test("on a running node, an expired key is replaced", async () => {
    const key = /signed-by=([^\s\]]+)/.exec(await onHost(`cat ${kubernetesList}`))![1];
    await onHost(`curl -fsS -o ${key} ${mirror.settings.packages.repository}/v1.33/deb/Release.key`);
    expect((await aptUpdates()).gpgv).not.toBe(0);
    cluster.config.repair = "key";
    await cluster.up();
    expect(await aptUpdates()).toEqual({ gpgv: 0, sqv: 0 });
  });

  test("holding the packages waits for dpkg's lock", async () => {
    await onHost("apt-mark unhold kubeadm kubectl kubelet");
    cluster.config.repair = "hold";
    await upWhileDpkgIsBusy("apt-mark .*\\bhold", () => onHost("sleep 3"));
    expect(await onHost("apt-mark showhold")).toBe("kubeadm\nkubectl\nkubelet");
    await cluster.expectSound();
  });
});
