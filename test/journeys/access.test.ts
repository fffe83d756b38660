import { X509Certificate } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import YAML from "yaml";
import { describeInLab, eventually, TestCluster } from "../support/cluster";

describeInLab("access by person", () => {
  let cluster;
  const fileOf = (name) => path.join(cluster.stack.dir, `${name}.kubeconfig`);
  const as = (name, command) => cluster.tryKubectl(["--kubeconfig", fileOf(name), ...command.split(" ")]);
  const may = async (name, command) => (await as(name, `auth can-i ${command}`)).stdout === "yes";
  const keepExported = (name) => fs.copyFileSync(cluster.kubeconfigFile, fileOf(name));

  async function issue(name, file = name, ...args) {
    fs.rmSync(fileOf(file), { force: true });
    expect(await cluster.bulkhead("kubeconfig", name, "-o", fileOf(file), ...args)).toMatchObject({ exitCode: 0 });
  }

  beforeAll(async () => {
    const access = {
      "Alice@example.com": { role: "view" },
      bob: { role: "admin", namespaces: ["shop", "default"], hours: 2 },
      root: { role: "cluster-admin" },
    };
    cluster = await TestCluster.create("access", ["cp1"], { access, controlPlaneController: {} });
    await cluster.up();
  });
  afterAll(() => cluster?.dispose());

  test("each gets their role, for hours, and the audit log names them", async () => {
    await Promise.all([issue(" ALICE@example.com", "alice"), issue("bob"), issue("root", "root", "--hours", "1")]);
    await eventually(async () => expect(await may("alice", "list pods -A")).toBe(true), 30);
    expect([await may("alice", "create pods"), await may("alice", "get secrets")]).toEqual([false, false]);
    expect([await may("bob", "create pods -n shop"), await may("bob", "get pods -n kube-system")]).toEqual([
      true,
      false,
    ]);
    const { user } = YAML.parse(fs.readFileSync(fileOf("bob"), "utf8")).users[0];
    const { validTo } = new X509Certificate(atob(user["client-certificate-data"]));
    expect(Math.round((Date.parse(validTo) - Date.now()) / 3_600_000)).toBe(2);

    expect(await as("bob", "-n shop create configmap signed")).toMatchObject({ exitCode: 0 });
    const who = `jq -r 'select(.objectRef.name == "signed").user.username' /var/log/kubernetes/audit.log`;
    expect(await cluster.on("cp1", who)).toBe("bulkhead:user:bob");
    expect((await cluster.bulkhead("kubeconfig", "mallory")).all).toContain("no entry for mallory");
  });

  test("deleting an entry ends the access, with what its holder granted himself, and retires the name", async () => {
    const ownBinding = "-n shop create rolebinding mine --clusterrole=edit --user=bulkhead:user:bob --user=carol";
    expect(await as("bob", ownBinding)).toMatchObject({ exitCode: 0 });
    delete cluster.config.access.bob;
    cluster.config.access["Alice@example.com"] = { role: "edit", namespaces: ["shop"] };
    expect(await cluster.up()).toEqual(["cp1-admit", "cp1-settle"]);

    expect(await may("bob", "get pods -n shop")).toBe(false);
    expect((await cluster.get("-n", "shop", "rolebinding", "mine")).subjects).toMatchObject([{ name: "carol" }]);
    expect([await may("alice", "create pods -n shop"), await may("alice", "list pods -A")]).toEqual([true, false]);
    expect(await cluster.refusal((config) => (config.access.bob = { role: "view" }))).toContain("incarnation: 2");
  });

  test("a name that is used again revives no credential", async () => {
    cluster.config.access.bob = { role: "view", incarnation: 2 };
    await cluster.up();
    await issue("bob", "new-bob");
    expect([await may("new-bob", "get pods"), await may("bob", "get pods")]).toEqual([true, false]);
  });

  test("an admin binding that was deleted stays deleted through a repair and an up", async () => {
    keepExported("stolen");
    await cluster.kubectl("delete", "clusterrolebinding", "bulkhead:admins", "--wait=false");
    expect((await cluster.bulkhead("break-glass", "--repair")).stdout).toContain("bulkhead:admins: left broken");
    cluster.config.access.ci = { role: "view" };
    await cluster.up();
    expect(cluster.transcript).toContain("it stays deleted");
    expect(await may("stolen", "get nodes")).toBe(false);
  });

  test("one edit revokes the shared kubeconfig and issues another", async () => {
    await cluster.bulkhead("break-glass", "--revive-kubeconfig");
    expect(await may("stolen", "get nodes")).toBe(true);
    cluster.config.adminKubeconfig = { generation: 2 };
    await cluster.up();
    keepExported("second");
    await cluster.bulkhead("break-glass", "--revive-kubeconfig");
    expect([await may("stolen", "get nodes"), await may("second", "get nodes")]).toEqual([false, true]);
    expect(await cluster.refusal((config) => delete config.adminKubeconfig)).toContain("would revive");
  });

  test("turned off, it holds no credential, and people, Pulumi and verify carry on", async () => {
    cluster.config.adminKubeconfig.enabled = false;
    await cluster.up();
    expect((await cluster.outputs()).kubeconfig).not.toContain("client-");
    await issue("root");
    expect([await may("second", "get nodes"), await may("root", "get nodes")]).toEqual([false, true]);
    await cluster.expectSound();
    expect(await cluster.refusal((config) => (config.adminKubeconfig.enabled = true))).toContain("Set it to 3");
  });
});
