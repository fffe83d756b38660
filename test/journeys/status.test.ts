import execa from "execa";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import YAML from "yaml";
import { packageRoot } from "../../components/package-files";
import { powerOff, powerOn } from "../../lab";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { budget, deployment } from "../support/workloads";

describeInLab("seeing what a cluster is doing", () => {
  let cluster;
  const status = async () => (await cluster.bulkhead("status")).stdout;

  beforeAll(async () => {
    cluster = await TestCluster.create("see", ["cp1", "w1"]);
  });
  afterAll(() => cluster?.dispose());

  test("`init` shows the fingerprints that the hosts themselves print, and its nodes are the stack's", async () => {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), "bulkhead-init-"));
    const hosts = cluster.config.nodes.map(({ name, address }) => `${name}=${address}`);
    const args = [path.join(packageRoot, "dist/cli/main.js"), "init", "--stack", "first", ...hosts];
    const { stdout } = await execa("node", args, { cwd: folder, input: "yes\n" });
    for (const host of ["cp1", "w1"]) {
      expect(stdout).toContain(
        (await cluster.on(host, "ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub")).split(" ")[1],
      );
    }
    const { config } = YAML.parse(fs.readFileSync(path.join(folder, "Pulumi.first.yaml"), "utf8"));
    fs.rmSync(folder, { recursive: true });
    expect(config["bulkhead:nodeSubnet"]).toBe(cluster.config.nodeSubnet);
    cluster.config.nodes = config["bulkhead:nodes"];
  });

  test("after a first up that failed, the message leads to the whole log, and `status` to the node", async () => {
    cluster.config.pools = { odd: { sysctls: { "net.core.somaxcon": 1 } } };
    cluster.node("w1").pool = "odd";
    expect(await cluster.failedUp()).toContain("bulkhead logs see-w1");
    expect((await cluster.bulkhead("logs", " SEE-w1")).stdout).toMatch(
      /^The step prepare began[^]*no sysctl[^]*failed after/,
    );
    expect(await status()).toMatch(
      /No `up` has finished[^]*see-w1: prepare failed.*no sysctl[^]*see-w1 has not joined/,
    );
  });

  test("a finished cluster fits one screen", async () => {
    delete cluster.config.pools;
    delete cluster.node("w1").pool;
    await cluster.up();
    const printed = await status();
    expect(printed).toMatch(/see-w1 +│ worker +│ Ready │ 1\.34\.3 +│ \d\.\d.*│ \d{4}-\d\d-\d\d/);
    expect(printed).toMatch(/see-cp1 +│ control-plane │ Ready/);
    expect(printed).toMatch(/see-cp1 +│ leader │ 3\.\d\.\d+ +│ \d+\.\d MiB/);
    expect(printed).toMatch(/none are scheduled\.\nNothing is half done\.$/);
    expect(printed.split("\n").length).toBeLessThan(24);
    expect((await cluster.bulkhead("logs", "see-cp1", "found")).stdout).toContain("The step succeeded");
  });

  test("a dead node is named, and the others are still shown", async () => {
    await powerOff(cluster.name("w1"));
    expect(await status()).toMatch(/see-cp1 +│ leader[^]*Not reached:\n {2}see-w1: SSH/);
    await powerOn(cluster.name("w1"));
  });

  test("during a blocked drain, `up` and `status` both name the node and its stage", async () => {
    await cluster.apply(deployment("web", 1), budget("web", 1));
    await cluster.kubectl("rollout", "status", "deployment/web");
    const worker = cluster.node("w1");
    cluster.drop("w1");
    cluster.config.drainTimeoutSeconds = 45;
    const failure = cluster.failedUp();
    await eventually(async () =>
      expect(await status()).toMatch(
        /`up` has not finished.*\s+see-w1 is to leave[^]*see-cp1: settle is running at "drain/,
      ),
    );
    await failure;
    expect(cluster.transcript).toMatch(/\[see-cp1\] drain/);
    expect(await status()).toMatch(/see-cp1: settle failed.*web-budget/);
    worker.lost = true;
    cluster.config.nodes.push(worker);
    await cluster.up();
    expect(await status()).toContain("Nothing is half done.");
  });
});
