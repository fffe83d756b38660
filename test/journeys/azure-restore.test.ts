// What depends most on the way to a node: a backup, a restore and a reboot, behind a public balancer.
import fs from "node:fs";
import path from "node:path";
import { powerOff } from "../../lab";
import { azureResources } from "../../lab/plugins/azure-native";
import { azureTestCluster, disposeOnAzure } from "../support/azure-cluster";
import { describeInLab, eventually, type TestCluster } from "../support/cluster";
import { secret, secretValue } from "../support/workloads";

describeInLab("a control plane on Azure", () => {
  let cluster: TestCluster;

  beforeAll(async () => {
    cluster = await azureTestCluster("azr", {
      api: { public: true, allowedRanges: ["10.213.0.1"] },
      pools: { "azr-cp": { role: "control-plane", count: 1, taints: [] } },
    });
    await cluster.up();
  });
  afterAll(() => disposeOnAzure(cluster));

  test("is restored onto a new VM from a backup", async () => {
    const file = path.join(cluster.stack.dir, "backup.tgz");
    fs.rmSync(file, { force: true });
    await eventually(() => cluster.apply(secret("kept", "remembered")));
    expect(await cluster.bulkhead("backup", file)).toMatchObject({ exitCode: 0 });

    await powerOff(cluster.name("cp-1"));
    cluster.config.azure.lost = ["azr-cp-1"];
    // Saves the config.
    await cluster.pulumi(["config"]);
    const { exitCode, all } = await cluster.bulkhead("restore", file, "--yes");
    if (exitCode !== 0) throw new Error(all);
    cluster.config.restoredFrom = (await cluster.stack.run(["config", "get", "restoredFrom"])).stdout;

    // The kubeconfig is the old one: the balancer's address has not changed.
    expect(await eventually(() => secretValue(cluster, "kept"))).toBe("remembered");
    expect(await cluster.readyNodes()).toEqual(["cp-2"]);
    expect(azureResources("virtualMachine").map(({ inputs }) => inputs.vmName)).toEqual(["azr-cp-2"]);
  });

  test("reboots in one `up`", async () => {
    await cluster.on("cp-2", "touch /run/before-reboot");
    cluster.config.reboot = "patches";
    await cluster.up();
    await cluster.on("cp-2", "test ! -e /run/before-reboot");
    await cluster.expectSound();
  });
});
