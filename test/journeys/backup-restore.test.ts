import fs from "node:fs";
import path from "node:path";
import { powerOff, testImage } from "../../lab";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { storedSecret } from "../support/inspect";
import { restoredFrom, restoreOnto } from "../support/restore";

describeInLab("backup and restore", () => {
  let cluster: TestCluster;
  let file: string;
  let token: string;

  beforeAll(async () => {
    cluster = await TestCluster.create("backup", ["cp1", "cp2", "w1"], { controlPlaneController: {} });
    file = path.join(cluster.stack.dir, "backup.tgz");
    fs.rmSync(file, { force: true });
    await cluster.up();
    await cluster.kubectl("create", "secret", "generic", "kept", "--from-literal=word=remembered");
    await cluster.kubectl("create", "serviceaccount", "app");
    await cluster.kubectl("create", "deployment", "app", "--image", testImage, "--", "sleep", "86400");
    await cluster.kubectl("rollout", "status", "deployment/app", "--timeout=120s");
    token = await cluster.kubectl("create", "token", "app");
  });
  afterAll(() => cluster?.dispose());

  test("a backup is private, leaves nothing on the host, and is not overwritten", async () => {
    expect(await cluster.bulkhead("backup", file)).toMatchObject({ exitCode: 0 });
    expect(fs.statSync(file).mode & 0o777).toBe(0o600);
    expect(await cluster.on("cp1", "ls /var/lib/etcd")).toBe("member");
    expect(await cluster.bulkhead("backup", file)).toMatchObject({
      exitCode: 1,
      all: expect.stringContaining("exists"),
    });
    await cluster.kubectl("create", "configmap", "after-the-backup");
  });

  test("the encryption key rotates, so that the restores below are of an older key", async () => {
    cluster.config.encryptionKey = 2;
    await cluster.up();
    expect(await storedSecret(cluster, "cp1", "kept")).toMatch(/^k8s:enc:secretbox:v1:key2:/);
  });

  test("a damaged file is refused, and so is a restore over living control planes", async () => {
    fs.writeFileSync(`${file}.cut`, fs.readFileSync(file).subarray(0, -100));
    expect((await cluster.bulkhead("restore", `${file}.cut`, "--yes")).all).toContain("is damaged");
    const overLiving = await cluster.bulkhead("restore", file, "--yes");
    expect(overLiving).toMatchObject({
      exitCode: 1,
      all: expect.stringContaining("A restore needs new control planes"),
    });
    expect(await restoredFrom(cluster)).toBe("");
  });

  test("a survivor without a quorum gives a backup only when asked to", async () => {
    await powerOff(cluster.name("cp1"));
    expect((await cluster.bulkhead("backup", `${file}.last`)).all).toContain("--without-quorum");
    expect((await cluster.bulkhead("backup", `${file}.last`, "--without-quorum")).all).toContain(
      `from ${cluster.name("cp2")}`,
    );
  });

  test.each([
    { lost: ["cp1", "cp2"], added: ["cp3", "cp4"] },
    { lost: ["cp3", "cp4"], added: ["cp5"] },
  ])("with $lost gone, the same backup brings the cluster back on $added", async ({ added }) => {
    await restoreOnto(cluster, file, added);

    await eventually(async () => expect(await cluster.readyNodes()).toEqual([...added, "w1"]));
    expect(atob((await cluster.get("secret", "kept")).data.word)).toBe("remembered");
    expect(await cluster.kubectl("get", "configmaps", "-o", "name")).not.toContain("after-the-backup");
    const review = { apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", spec: { token } };
    const { status } = JSON.parse((await cluster.tryKubectl(["create", "-o", "json", "-f", "-"], review)).stdout);
    expect(status).toMatchObject({ authenticated: true, user: { username: "system:serviceaccount:default:app" } });

    // The worker heeds the restored cluster: it starts a pod that it has never had.
    await cluster.kubectl("scale", "deployment/app", "--replicas=2");
    await cluster.kubectl("rollout", "status", "deployment/app", "--timeout=180s");
    expect(await cluster.on(added[0], "ls /var/lib/bulkhead")).not.toContain("restore");
    await cluster.expectSound();
  });
});
