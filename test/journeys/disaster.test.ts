import fs from "node:fs";
import path from "node:path";
import { defaultKubernetesVersion, labNetwork, powerOff, startMirror, testImage } from "../../lab";
import { ageKey } from "../support/age";
import { verdictOf } from "../support/breaches";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { restore } from "../support/restore";
import { startAzurite, startMinio } from "../support/storage";

const statusFile = "/var/lib/bulkhead/backup-status.json";
const kept = "/var/lib/bulkhead/backups";

describeInLab("every machine is lost", () => {
  let cluster: TestCluster;
  let mirror, minio, azurite, key, s3;
  const local = (name: string) => path.join(cluster.stack.dir, name);
  const statusOn = async (node: string) => JSON.parse(await cluster.on(node, `cat ${statusFile}`));
  const backupsCheck = async () => (await verdictOf(cluster)).checks.find(({ id }) => id === "backups");

  beforeAll(async () => {
    mirror = await startMirror([defaultKubernetesVersion]);
    cluster = await TestCluster.create("disaster", ["cp1", "w1"], mirror.settings);
    [minio, azurite] = await Promise.all([startMinio(labNetwork.gateway), startAzurite(labNetwork.gateway)]);
    key = await ageKey(cluster.stack.dir);
    s3 = { ...(await minio.settingsFor(["PutObject", "ListBucket", "DeleteObject"])), prefix: "prod", keep: 2 };
    await cluster.up();
    await cluster.kubectl("create", "deployment", "app", "--image", testImage, "--", "sleep", "86400");
  });
  afterAll(async () => {
    await Promise.all([minio?.stop(), azurite?.stop()]);
    await cluster?.dispose();
    await mirror?.stop();
  });

  test("a schedule with a wrong key for its bucket fails the `up`, and says why", async () => {
    const azureBlob = azurite.settingsFor("c");
    const mistyped = { ...s3, secretAccessKey: "mistyped" };
    cluster.config.backup = { schedule: "daily", recipients: [key.recipient], keep: 1, s3: mistyped, azureBlob };
    expect(await cluster.failedUp()).toContain("backup.s3: the upload got HTTP 403 SignatureDoesNotMatch");
    expect(cluster.transcript).toContain("can read backup.azureBlob.sasToken, backup.s3.secretAccessKey");
    expect(await statusOn("cp1")).toEqual({
      lastSuccess: null,
      lastAttempt: expect.stringMatching(/^\d{4}-.*Z$/),
      error: expect.stringContaining("HTTP 403"),
    });
  });

  test("with the right one it runs no step on the worker, which never holds a credential", async () => {
    cluster.secrets = ["backup.s3.secretAccessKey", "backup.azureBlob.sasToken"];
    Object.assign(cluster.config.backup, { schedule: "* * * * *", s3 });
    expect(await cluster.up()).toEqual(["cp1-settle"]);
    expect(await statusOn("cp1")).toMatchObject({ lastSuccess: expect.any(String), error: null });

    const signature = /sig=([^&]*)/.exec(cluster.config.backup.azureBlob.sasToken)![1];
    const secrets = [s3.secretAccessKey.slice(0, 24), signature];
    const search = "cat >/dev/shm/sought; grep -rlFf /dev/shm/sought /etc /usr/local /var/lib/bulkhead /var/log; true";
    expect(await cluster.on("w1", search, secrets.join("\n"))).toBe("");
    expect((await cluster.on("cp1", search, secrets.join("\n"))).split("\n").sort()).toEqual([
      "/etc/bulkhead/backup/azureBlob.curl",
      "/etc/bulkhead/backup/s3.curl",
    ]);
    const state = (await cluster.stack.run(["stack", "export"])).stdout;
    const told = [
      state,
      cluster.transcript,
      await cluster.on("cp1", "journalctl -o verbose -u bulkhead-backup"),
    ].join();
    expect(secrets.filter((secret) => told.includes(secret))).toEqual([]);
  });

  test("the timer takes the next with no runner, and each place keeps its number", async () => {
    await cluster.kubectl("create", "secret", "generic", "kept", "--from-literal=word=remembered");
    const since = new Date(Date.now() + 1000).toISOString();
    await eventually(async () => {
      expect((await statusOn("cp1")).lastSuccess > since).toBe(true);
      expect(await cluster.on("cp1", `ls -A /var/lib/etcd; ls -A ${kept}`)).toMatch(/^member\nbulkhead-\S+\.tgz\.age$/);
    }, 100);
    expect(await minio.list(`prod/${cluster.name("cp1")}/`)).toHaveLength(2);
    expect((await azurite.list(cluster.name("cp1"))).length).toBeGreaterThanOrEqual(3);
    expect(await backupsCheck()).toMatchObject({ status: "pass" });
  });

  test("`bulkhead backup` encrypts to the stack's key, in a form that age itself opens", async () => {
    fs.rmSync(local("manual"), { force: true });
    expect(await cluster.bulkhead("backup", local("manual"))).toMatchObject({ exitCode: 0 });
    await cluster.on("cp1", "base64 -d >/dev/shm/manual", fs.readFileSync(local("manual"), "base64"));
    expect(await cluster.on("cp1", "age -d -i - /dev/shm/manual | tar -tz", key.identity)).toBe(
      "manifest.json\nsnapshot.db",
    );
  });

  test("`verify` warns of a stopped timer, a run that was killed and an old backup", async () => {
    await cluster.on(
      "cp1",
      `systemctl stop bulkhead-backup.timer
      while [[ -d /run/bulkhead-backup ]]; do sleep 1; done
      sed -i -E 's/"lastSuccess":"[0-9]{4}/"lastSuccess":"2020/' ${statusFile}
      printf '#!/bin/bash\\nkill -9 $PPID' | install -m 755 /dev/stdin /usr/local/bin/age
      systemctl start bulkhead-backup; rm /usr/local/bin/age`,
    );
    const { status, findings } = await backupsCheck();
    expect(status).toBe("warn");
    expect(JSON.stringify(findings)).toMatch(/timer is off.*cut short \(signal\).*is \d+ days old/);
    expect(await cluster.on("cp1", "ls -A /var/lib/etcd")).toBe("member");
  });

  test("with every machine off, the newest in each storage passes `backup --check`", async () => {
    for (const node of cluster.config.nodes) {
      await powerOff(node.name);
      node.lost = true;
    }
    await minio.download((await minio.list("prod/")).sort().at(-1), local("from-s3"));
    await azurite.download((await azurite.list("")).sort().at(-1), local("from-azure"));
    expect((await cluster.bulkhead("backup", "--check", local("from-s3"))).all).toContain("--identity");
    for (const file of ["from-s3", "from-azure"]) {
      expect(await cluster.bulkhead("backup", "--check", local(file), "--identity", key.file)).toMatchObject({
        exitCode: 0,
        stdout: expect.stringMatching(/Secrets: [1-9]\d*, all decrypted/),
      });
    }
  });

  test("the state and that backup bring the cluster back on new hosts, which go on with the schedule", async () => {
    const before = await minio.list("prod/");
    await cluster.add(["cp2", "w2"]);
    // One storage refuses by now, which must not stop the restore.
    cluster.config.backup.azureBlob.sasToken = "sp=c&sig=lapsed";
    await cluster.pulumi(["config"]);
    await restore(cluster, local("from-s3"), "--identity", key.file);

    await eventually(async () => expect(await cluster.readyNodes()).toEqual(["cp2", "w2"]));
    expect(atob((await cluster.get("secret", "kept")).data.word)).toBe("remembered");
    await eventually(async () => {
      const { items } = await cluster.get("pods");
      expect(items.map(({ spec, status }) => [spec.nodeName, status.phase])).toEqual([[cluster.name("w2"), "Running"]]);
    });
    expect(await minio.list(`prod/${cluster.name("cp1")}/`)).toEqual(before);
    expect(await minio.list(`prod/${cluster.name("cp2")}/`)).not.toEqual([]);
  });

  test("without the setting, the timer and the credentials go, and the backups stay", async () => {
    delete cluster.config.backup;
    cluster.secrets = [];
    await cluster.up();
    const traces = "/etc/bulkhead/{,applied/}backup* /etc/systemd/system/{,*/}bulkhead-backup* " + statusFile;
    expect(
      await cluster.on("cp2", `ls -d ${traces} 2>/dev/null; systemctl -q list-units --all 'bulkhead-backup*'`),
    ).toBe("");
    expect(await cluster.on("cp2", `ls ${kept}`)).toMatch(/\.tgz\.age$/);
    await cluster.expectSound();
  });
});
