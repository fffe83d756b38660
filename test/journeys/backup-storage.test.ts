// The control planes' own upload script against real servers on loopback. It boots no host.
import execa from "execa";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { backupFiles } from "../../components/cluster/backup-files";
import { clusterSettingsSchema } from "../../components/plan/settings";
import { ageKey } from "../support/age";
import { describeInLab } from "../support/cluster";
import { startAzurite, startMinio } from "../support/storage";
import { temporaryFolder } from "../unit/cli/fixtures";

const root = temporaryFolder();
const nameOf = (day: number) => `bulkhead-c1-2027010${day}T000000Z.tgz.age`;
const contents = randomBytes(3_000_000);

/** Sends the backup of that day as take.sh does, and gives the complaints. */
async function send(storage: object, day: number, { node = "cp1", series = "bulkhead-c1-", ...rest }: any = {}) {
  const cwd = fs.mkdtempSync(path.join(root, "host-"));
  const backup = { schedule: "daily", recipients: (await ageKey(cwd)).recipient, ...storage };
  const files = backupFiles(clusterSettingsSchema.parse({ kubernetesVersion: "1.34.3", backup, ...rest }));
  for (const [name, text] of Object.entries(files))
    fs.writeFileSync(path.join(cwd, name.replace(/^backup-/, "")), text);
  const name = nameOf(day).replace("bulkhead-c1-", series);
  fs.writeFileSync(path.join(cwd, name), contents);
  const script = `complain() { echo "$*"; }; source storage.sh; everywhere upload "./$name" && everywhere prune "$name"`;
  const env = { PATH: process.env.PATH, here: cwd, settings: "backup.json", series, NODE: node, name };
  const options = { cwd, env, extendEnv: false, all: true, reject: false };
  const { exitCode, all } = await execa("bash", ["--norc", "-euo", "pipefail", "-c", script], options);
  expect({ all, failed: exitCode !== 0 }).toEqual({ all, failed: all !== "" });
  return all;
}

describeInLab("the storage of scheduled backups", () => {
  const servers: any = {};
  const mayOnlyWrite = { s3: ["PutObject"], azureBlob: "c" };
  const mayPrune = { s3: ["PutObject", "ListBucket", "DeleteObject"], azureBlob: "cld" };

  beforeAll(async () => {
    servers.s3 = await startMinio("127.0.0.1");
    servers.azureBlob = await startAzurite("127.0.0.1");
  });
  afterAll(() => Promise.all(Object.values<any>(servers).map((server) => server.stop())));

  describe.each(["s3", "azureBlob"])("%s", (kind) => {
    const storage = async (rights: object, more: object) => ({
      [kind]: { ...(await servers[kind].settingsFor(rights[kind])), ...more },
    });

    test("the right to write is enough, and the file arrives as it was", async () => {
      expect(await send(await storage(mayOnlyWrite, {}), 1)).toBe("");
      const file = path.join(root, kind);
      await servers[kind].download(`cp1/${nameOf(1)}`, file);
      expect(fs.readFileSync(file).equals(contents)).toBe(true);
    });

    test("`keep` deletes only this node's oldest of this cluster, and never the one just sent", async () => {
      const pruned = await storage(mayPrune, { prefix: "/teams/prod/", keep: 2 });
      await send(pruned, 1, { node: "cp1-b" });
      await send(pruned, 1, { series: "bulkhead-c2-" });
      for (const day of [3, 4, 5, 6, 2]) expect(await send(pruned, day)).toBe("");
      expect((await servers[kind].list("teams/")).sort()).toEqual([
        `teams/prod/cp1-b/${nameOf(1)}`,
        `teams/prod/cp1/${nameOf(2)}`,
        `teams/prod/cp1/${nameOf(6)}`,
        `teams/prod/cp1/${nameOf(1).replace("c1", "c2")}`,
      ]);
    });

    test("a server that the CA did not sign is sent nothing", async () => {
      expect(await send(await storage(mayOnlyWrite, { prefix: "unsigned", caCertPem: undefined }), 1)).toMatch(
        /the upload failed: curl: \(60\)/,
      );
      expect(await servers[kind].list("unsigned")).toEqual([]);
    });
  });

  test("a wrong key is named by the server's code alone, and the other storage still gets the backup", async () => {
    const s3 = { ...(await servers.s3.settingsFor(mayOnlyWrite.s3)), secretAccessKey: "mistyped" };
    const azureBlob = { ...servers.azureBlob.settingsFor("c"), prefix: "second" };
    expect(await send({ s3, azureBlob }, 1)).toBe("backup.s3: the upload got HTTP 403 SignatureDoesNotMatch");
    expect(await servers.azureBlob.list("second")).toHaveLength(1);
  });

  test("a token that has ended is refused", async () => {
    expect(await send({ azureBlob: servers.azureBlob.settingsFor("c", -1) }, 7)).toMatch(
      /^backup.azureBlob: .* 403 \w+$/,
    );
  });

  test("a key that may only write cannot prune, and a token that may only create cannot overwrite", async () => {
    const s3 = { ...(await servers.s3.settingsFor(mayOnlyWrite.s3)), keep: 1 };
    expect(await send({ s3 }, 2)).toBe("backup.s3: the listing got HTTP 403 AccessDenied");
    expect(await servers.s3.list("cp1/")).toHaveLength(2);
    expect(await send({ azureBlob: servers.azureBlob.settingsFor("c") }, 1)).toContain("HTTP 403");
  });

  test("a bucket with Object Lock takes backups, and keeps the version that is written over", async () => {
    await servers.s3.mc("mb", "--with-lock", "s3/locked");
    await servers.s3.mc("retention", "set", "--default", "compliance", "1d", "s3/locked");
    const s3 = await servers.s3.settingsFor(mayOnlyWrite.s3, "locked");
    expect([await send({ s3 }, 1), await send({ s3 }, 1)]).toEqual(["", ""]);
    expect((await servers.s3.mc("ls", "--versions", "s3/locked/cp1/")).split("\n")).toHaveLength(2);
  });
});
