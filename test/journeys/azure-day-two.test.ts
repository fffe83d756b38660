// Three control planes on the stand-in for Azure, through an upgrade, new images, a loss and a rotation of trust.
import { powerOff, startMirror } from "../../lab";
import { azureResources, changeSubscription } from "../../lab/plugins/azure-native";
import { azureTestCluster, disposeOnAzure, machinesOnAzure } from "../support/azure-cluster";
import { describeInLab, eventually, type TestCluster } from "../support/cluster";
import { startWeb, whileProbing } from "../support/probing";
import { secret, secretValue } from "../support/workloads";

const image = (version: string) => `Canonical:ubuntu-24_04-lts:server:${version}`;

describeInLab("day two on Azure", () => {
  let cluster: TestCluster;
  let mirror;
  const pool = (name) => cluster.config.azure.pools[`azd-${name}`];
  const images = () =>
    Object.fromEntries(
      azureResources("virtualMachine").map(({ inputs }) => [
        inputs.vmName.slice(4),
        inputs.storageProfile.imageReference.version,
      ]),
    );

  beforeAll(async () => {
    mirror = await startMirror(["1.33.4", "1.34.3"]);
    const pools = {
      "azd-cp": { role: "control-plane", count: 3, zones: [1, 2, 3] },
      "azd-worker": { count: 2, zones: [1, 2] },
    };
    // Room for the five machines and one more, so a replacement that is not in turn is refused.
    const subscription = { cores: 12, boot: { kubernetesVersion: "1.33.4" }, brokenImages: ["0.0.1"] };
    cluster = await azureTestCluster("azd", { pools }, subscription);
    Object.assign(cluster.config, mirror.settings, { kubernetesVersion: "1.33.4" });
  });
  afterAll(async () => {
    await disposeOnAzure(cluster);
    await mirror?.stop();
  });

  test("comes up", async () => {
    await cluster.up();
    expect(await cluster.readyNodes()).toEqual(["cp-1", "cp-2", "cp-3", "worker-1", "worker-2"]);
    await cluster.apply(secret("kept", "remembered"));
    await startWeb(cluster, "cp-3");
  });

  test("is upgraded on the same machines, and loses no request", async () => {
    const before = machinesOnAzure();
    cluster.config.kubernetesVersion = "1.34.3";
    changeSubscription({ boot: {} });
    await whileProbing(cluster, "cp-3", () => cluster.up());
    const versions = (await cluster.get("nodes")).items.map(({ status }) => status.nodeInfo.kubeletVersion);
    expect([machinesOnAzure(), versions]).toEqual([before, Array(5).fill(expect.stringContaining("v1.34.3"))]);
  });

  test("a new image replaces the workers in turn, each in its zone, and loses no request", async () => {
    pool("worker").image = image("24.04.2");
    await whileProbing(cluster, "cp-3", () => cluster.up());
    expect(await cluster.readyNodes()).toEqual(["cp-1", "cp-2", "cp-3", "worker-3", "worker-4"]);
    expect(images()).toEqual({
      "cp-1": "latest",
      "cp-2": "latest",
      "cp-3": "latest",
      "worker-3": "24.04.2",
      "worker-4": "24.04.2",
    });
    await cluster.expectCleanPreview();
  });

  test("an image that cannot join stops at the first control plane, and taking it back costs no other", async () => {
    pool("cp").image = image("0.0.1");
    expect(await cluster.failedUp()).toContain("kubeadm could not join");
    expect(await eventually(() => cluster.readyNodes())).toEqual(["cp-1", "cp-2", "cp-3", "worker-3", "worker-4"]);

    delete pool("cp").image;
    // The machine that could not join is deleted last.
    changeSubscription({ cores: 14 });
    await cluster.up();
    expect(await cluster.readyNodes()).toEqual(["cp-2", "cp-3", "cp-5", "worker-3", "worker-4"]);
    await cluster.expectCleanPreview();
  });

  test("a stopped worker goes last, and is then replaced as lost", async () => {
    await powerOff(cluster.name("worker-3"));
    cluster.config.sysctls = { "net.ipv4.tcp_keepalive_time": 600 };
    expect(await cluster.failedUp()).toMatch(
      /No answer from azd-worker-3[^]*not running|not running[^]*No answer from azd-worker-3/,
    );
    expect(await cluster.on("worker-4", "cat /proc/sys/net/ipv4/tcp_keepalive_time")).toBe("600");
    cluster.config.azure.lost = ["azd-worker-3"];
    await cluster.up();
    expect(await cluster.readyNodes()).toEqual(["cp-2", "cp-3", "cp-5", "worker-4", "worker-5"]);
  });

  test("a rotation of trust ends the old kubeconfig, and leaves no Run Command", async () => {
    const old = (await cluster.outputs()).inventory.caCertPem;
    const before = await cluster.kubectl("config", "view", "--raw", "-o", "jsonpath={.users[0].user}");
    cluster.config.trust = { generation: 2 };
    await cluster.up();
    expect((await cluster.outputs()).inventory.caCertPem).not.toBe(old);
    const pem = Object.values<string>(JSON.parse(before)).map(atob).join("\n");
    const ask =
      "cat >/run/old.pem; curl -sk --cert /run/old.pem -o /dev/null -w '%{http_code}' https://127.0.0.1:6443/api";
    expect(await cluster.on("cp-3", ask, pem)).toBe("401");
    expect([await eventually(() => secretValue(cluster, "kept")), azureResources("runCommand")]).toEqual([
      "remembered",
      [],
    ]);
    await cluster.expectSound();
  });
});
