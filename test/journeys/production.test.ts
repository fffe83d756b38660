import fs from "node:fs";
import path from "node:path";
import { packageRoot } from "../../components/package-files";
import { startMirror } from "../../lab";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { startPrivateRegistry } from "../support/private-registry";
import { pod } from "../support/workloads";

describeInLab("the application of docs/production.md, through an upgrade", () => {
  let cluster, mirror, registry, page;
  const flavour = { addons: true, networkPolicy: true };
  const inShop = (...args) => cluster.kubectl("-n", "shop", ...args);
  const visit = (service) =>
    cluster.tryKubectl(["exec", "visitor", "--", "wget", "-qO-", "-T3", `http://${service}.shop`]);

  async function expectServing() {
    await eventually(() => cluster.apply(pod("visitor", cluster.name("w1"), { terminationGracePeriodSeconds: 0 })));
    const served = await eventually(async () => {
      const { stdout, exitCode, all } = await visit("web");
      if (exitCode !== 0) throw new Error(all);
      return stdout;
    }, 240);
    const stored = await eventually(() =>
      inShop("exec", "deployment/web", "--", "wget", "-qO-", "-T3", "http://store"),
    );
    expect([served, stored]).toEqual([(page ??= stored), page]);
    expect((await visit("store")).all).toContain("timed out");
  }

  beforeAll(async () => {
    mirror = await startMirror(["1.33.4", "1.34.3"], flavour);
    registry = await startPrivateRegistry();
    const config = { ...mirror.settings, kubernetesVersion: "1.33.4", protect: true };
    cluster = await TestCluster.create("shop", ["cp1", "w1", "w2"], config, {
      ...flavour,
      kubernetesVersion: "1.33.4",
    });
    const file = path.join(cluster.stack.dir, "shop.yaml");
    const example = fs.readFileSync(path.join(packageRoot, "examples/shop.yaml"), "utf8");
    fs.writeFileSync(file, example.replaceAll("registry.example.com/busybox:1.37.0", registry.image));
    for (const worker of ["w1", "w2"]) cluster.node(worker).pool = "apps";
    cluster.config.registries = {
      [registry.host]: { ...registry.login, caCertPem: registry.caCertPem, pools: ["apps"] },
    };
    cluster.config.addons = { metricsServer: true, localStorage: true, manifestFiles: [file] };
    cluster.secrets = ["registries"];
  });
  afterAll(async () => {
    registry?.stop();
    await cluster?.dispose();
    await mirror?.stop();
  });

  test("one up leads from hosts to a page that comes from a volume, by DNS, and that a policy guards", async () => {
    await cluster.up();
    await expectServing();
    expect(page).toMatch(/\d\d:\d\d:\d\d/);
  });

  test("the upgrade keeps the data and the policy", async () => {
    const storeUid = () => inShop("get", "pod", "store-0", "-o", "jsonpath={.metadata.uid}");
    const before = await storeUid();
    cluster.config.kubernetesVersion = "1.34.3";
    await cluster.up();
    await expectServing();
    expect(await storeUid()).not.toBe(before);
    expect(await cluster.kubectl("get", "nodes")).not.toContain("v1.33");
  });

  test("load makes the autoscaler add pods", async () => {
    const replicas = async () =>
      Number(await inShop("get", "deployment", "web", "-o", "jsonpath={.status.readyReplicas}"));
    await eventually(async () => expect(await replicas()).toBe(2), 400);
    await inShop(
      "exec",
      "deployment/web",
      "--",
      "sh",
      "-c",
      "(timeout 150 sh -c 'while :; do :; done' &) >/dev/null 2>&1",
    );
    await eventually(async () => expect(await replicas()).toBeGreaterThan(2), 180);
  });

  test("no worker leads to the cluster, and `destroy` leaves it running", async () => {
    const { checks } = JSON.parse((await cluster.bulkhead("verify", "--json")).stdout);
    expect(checks.filter(({ status }) => !["pass", "unused"].includes(status))).toEqual([]);
    expect((await cluster.pulumi(["destroy", "--yes", "--skip-preview"])).exitCode).not.toBe(0);
    await expectServing();
    await cluster.expectSound();
  });
});
