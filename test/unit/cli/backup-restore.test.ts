import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import * as tar from "tar";
import { backup } from "../../../cli/backup";
import { unpackBackup } from "../../../cli/backup-file";
import type { RemoteFactory } from "../../../cli/remote";
import { restore } from "../../../cli/restore";
import type { Stack } from "../../../cli/stack";
import { inventoryOf, nodeNamed, temporaryFolder } from "./fixtures";

const root = temporaryFolder();
const newFolder = () => fs.mkdtempSync(path.join(root, "case-"));
const sha256 = (bytes: Buffer) => createHash("sha256").update(bytes).digest();
const inventory = inventoryOf(
  nodeNamed("cp1", "control-plane"),
  nodeNamed("cp2", "control-plane"),
  nodeNamed("w1", "worker"),
);

const data = Buffer.from(Array.from({ length: 2000 }, (_, index) => `key ${index}`).join());
const snapshot = Buffer.concat([data, sha256(data)]);
const described = { sha256: sha256(snapshot).toString("hex"), revision: 7, keys: 3 };

/** Format 1, spelled out: every later release must open this. */
const manifest = {
  format: "bulkhead-backup",
  version: 1,
  clusterId: "c1",
  kubernetesVersion: "1.34.3",
  createdAt: "2026-01-01T00:00:00.000Z",
  node: "cp1",
  snapshot: described,
};

function backupFile(changes: object = {}, bytes = snapshot) {
  const cwd = newFolder();
  fs.writeFileSync(path.join(cwd, "manifest.json"), JSON.stringify({ ...manifest, ...changes }));
  fs.writeFileSync(path.join(cwd, "snapshot.db"), bytes);
  fs.writeFileSync(path.join(cwd, "extra"), "");
  const file = path.join(cwd, "backup.tgz");
  tar.create({ cwd, file, gzip: true, sync: true }, ["manifest.json", "snapshot.db", "extra"]);
  return file;
}

beforeEach(() => {
  jest.spyOn(console, "log").mockImplementation(() => {});
  // The made-up snapshot is no database, of which a restore warns.
  jest.spyOn(console, "warn").mockImplementation(() => {});
});

describe("the backup file", () => {
  test("format 1 opens, and fields and files that it does not know are passed over", async () => {
    const folder = newFolder();
    expect(await unpackBackup(backupFile({ added: true }), folder)).toEqual(manifest);
    expect(fs.readdirSync(folder)).toEqual(["manifest.json", "snapshot.db"]);
  });

  test("a later format asks for a later release", async () => {
    await expect(unpackBackup(backupFile({ version: 2 }), newFolder())).rejects.toThrow("Upgrade Bulkhead");
  });

  test("a snapshot that etcd's own digest disowns is refused, though the manifest agrees with it", async () => {
    const file = backupFile({ snapshot: { ...described, sha256: sha256(data).toString("hex") } }, data);
    await expect(unpackBackup(file, newFolder())).rejects.toThrow("checksum");
  });

  test("a file cut short or changed anywhere is refused", async () => {
    const whole = fs.readFileSync(backupFile());
    const cut = fc.nat(whole.length - 1).map((at) => whole.subarray(0, at));
    // gzip's first ten bytes hold a time stamp, which nothing checks or needs.
    const changed = fc
      .integer({ min: 10, max: whole.length - 1 })
      .map((at) => Buffer.from(whole).fill(whole[at] ^ 255, at, at + 1));
    const file = path.join(newFolder(), "damaged");
    await fc.assert(
      fc.asyncProperty(fc.oneof(cut, changed), async (bytes) => {
        fs.writeFileSync(file, bytes);
        await expect(unpackBackup(file, newFolder())).rejects.toThrow("is damaged");
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});

describe("backup", () => {
  function hosts(trouble: Record<string, "dead" | "garbles"> = {}) {
    const removed: string[] = [];
    const open: RemoteFactory = ({ host }: any): any => ({
      async run(script: string) {
        if (trouble[host] === "dead") throw new Error("no route");
        if (script.startsWith("rm ")) removed.push(host);
        return { exitCode: 0, stdout: JSON.stringify(described) };
      },
      download: async (_: string, file: string) => fs.writeFileSync(file, trouble[host] ? data : snapshot),
      close: async () => {},
    });
    return { open, removed };
  }

  test.each(["dead", "garbles"] as const)("turns to the next control plane when the first %s", async (trouble) => {
    const file = path.join(newFolder(), "b.tgz");
    await backup(inventory, file, hosts({ cp1: trouble }));
    expect(await unpackBackup(file, newFolder())).toMatchObject({ node: "cp2", clusterId: "c1" });
    expect(fs.statSync(file).mode & 0o777).toBe(0o600);
    expect(fs.readdirSync(path.dirname(file))).toEqual(["b.tgz"]);
  });

  test("a failure names each cause and leaves nothing, here or there", async () => {
    const [folder, troubled] = [newFolder(), hosts({ cp1: "dead", cp2: "garbles" })];
    await expect(backup(inventory, path.join(folder, "b"), troubled)).rejects.toThrow(
      /cp1: no route\n.*cp2: .*damaged/,
    );
    expect([fs.readdirSync(folder), troubled.removed]).toEqual([[], ["cp2"]]);
  });

  test("replaces a file only with --force, and then only with a good backup", async () => {
    const file = path.join(newFolder(), "b.tgz");
    fs.writeFileSync(file, "precious", { mode: 0o644 });
    await expect(backup(inventory, file, hosts())).rejects.toThrow("--force");
    await expect(backup(inventory, file, { ...hosts({ cp1: "dead", cp2: "dead" }), force: true })).rejects.toThrow();
    expect(fs.readFileSync(file, "utf8")).toBe("precious");
    await backup(inventory, file, { ...hosts(), force: true });
    expect([fs.statSync(file).mode & 0o777, (await unpackBackup(file, newFolder())).node]).toEqual([0o600, "cp1"]);
  });

  test("--node takes a control plane's name however it is typed, and no other", async () => {
    const file = path.join(newFolder(), "b.tgz");
    await expect(backup(inventory, file, { ...hosts(), node: "w1" })).rejects.toThrow("The stack has: cp1, cp2");
    expect((await backup(inventory, file, { ...hosts(), node: " CP2 " })).node).toBe("cp2");
  });
});

describe("restore", () => {
  function world({
    previewExit = 0,
    agrees = true,
    hostsCome = true,
    spent = false,
    restoredFrom = undefined as string | undefined,
  } = {}) {
    const state = { restoredFrom, acts: [] as string[] };
    const access = {
      "4dabf18193072939515e22adb298388d": "secret",
      plaintext: JSON.stringify({ kind: "ssh", host: "cp9" }),
    };
    const stack: Stack = {
      async run([command, verb, ...rest]) {
        const printing = (value: unknown) => ({ exitCode: 0, stdout: JSON.stringify(value) });
        if (verb === "output") return printing({ inventory, kubeconfig: "" });
        if (verb === "export") {
          const outputs = { restoredFrom: hostsCome ? state.restoredFrom : "an earlier restore", node: "cp9", access };
          return printing({
            deployment: {
              resources: [{ outputs: { plaintext: "not JSON" } }, { type: "bulkhead:index:RestoreTarget", outputs }],
            },
          });
        }
        if (verb === "get") return { exitCode: state.restoredFrom ? 0 : 1, stdout: state.restoredFrom ?? "" };
        if (command === "config") return printing((state.restoredFrom = verb === "set" ? rest.at(-1) : undefined));
        state.acts.push(command);
        if (command === "preview" && spent && state.restoredFrom === restoredFrom) return { exitCode: 1, stdout: "" };
        const upExit = state.acts.includes("upload to cp9") ? 0 : 1;
        return { exitCode: command === "preview" ? previewExit : upExit, stdout: "", all: "what Pulumi said" };
      },
    };
    const open: RemoteFactory = ({ host }: any): any => ({
      async upload(_: string, file: string) {
        expect(fs.readFileSync(file).equals(snapshot)).toBe(true);
        state.acts.push(`upload to ${host}`);
      },
      run: async () => ({ exitCode: 0, stdout: "" }),
      close: async () => {},
    });
    return { state, restore: (file = backupFile()) => restore(stack, file, { open, confirm: async () => agrees }) };
  }

  test("sends the snapshot to the host that the first `up` made", async () => {
    const { state, restore } = world();
    await restore();
    expect(state.acts).toEqual(["preview", "up", "upload to cp9", "up"]);
    expect(state.restoredFrom).toMatch(new RegExp(`^${described.sha256.slice(0, 16)}[0-9a-f]{8}$`));
  });

  test.each([
    ["another cluster's backup", () => backupFile({ clusterId: "c2" }), "this stack is cluster c1"],
    ["a later Kubernetes' backup", () => backupFile({ kubernetesVersion: "1.35.0" }), "cannot read"],
    ["a damaged file", () => backupFile({}, data), "damaged"],
    ["a missing file", () => path.join(root, "none"), "There is no file"],
  ])("refuses %s before it changes anything", async (_, file, says) => {
    const { state, restore } = world();
    await expect(restore(file())).rejects.toThrow(says);
    expect(state).toEqual({ restoredFrom: undefined, acts: [] });
  });

  test.each([{ previewExit: 1 }, { agrees: false, restoredFrom: "earlier" }])(
    "puts the config back after %j",
    async (how) => {
      const { state, restore } = world(how);
      await expect(restore()).rejects.toThrow("Nothing was changed");
      expect(state).toEqual({ restoredFrom: how.restoredFrom, acts: ["preview"] });
    },
  );

  test.each([
    ["a retry keeps its value", false],
    ["the same backup after another loss gets a new value", true],
  ])("%s of restoredFrom", async (_, spent) => {
    const restoredFrom = `${described.sha256.slice(0, 16)}00000000`;
    const { state, restore } = world({ restoredFrom, spent });
    await restore();
    expect(state.restoredFrom !== restoredFrom).toBe(spent);
  });

  test("never sends the snapshot to an earlier restore's host", async () => {
    const { state, restore } = world({ hostsCome: false });
    await expect(restore()).rejects.toThrow("what Pulumi said");
    expect(state.acts).toEqual(["preview", "up"]);
  });
});
