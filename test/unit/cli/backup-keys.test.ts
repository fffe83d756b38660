import { xsalsa20poly1305 } from "@noble/ciphers/salsa.js";
import execa from "execa";
import fs from "node:fs";
import path from "node:path";
import { decryptFile, encryptFile } from "../../../cli/backup-age";
import { UnreadableDatabase } from "../../../cli/backup-database";
import { keyProblem, readContents } from "../../../cli/backup-keys";
import { ageKey } from "../../support/age";
import { etcdProgram } from "../../../bench/api-server";
import { freePort } from "../../support/stand-ins/ssh-server";
import { temporaryFolder } from "./fixtures";

const folder = temporaryFolder();
const at = (name: string) => path.join(folder, name);
const key = (number: number, fill = number) => ({ number, secret: Buffer.alloc(32, fill) });

function sealed({ number, secret }) {
  const nonce = Buffer.alloc(24, 7);
  const box = xsalsa20poly1305(secret, nonce).encrypt(Buffer.alloc(20_000));
  return Buffer.concat([Buffer.from(`k8s:enc:secretbox:v1:key${number}:`), nonce, box]);
}

// A real etcd writes the snapshot: 300 plain objects, a Secret that was rewritten, and one that was deleted.
beforeAll(async () => {
  const url = `http://127.0.0.1:${await freePort()}`;
  const flags = [`--listen-client-urls=${url}`, `--advertise-client-urls=${url}`];
  const peer = `--listen-peer-urls=http://127.0.0.1:${await freePort()}`;
  const server = execa(await etcdProgram("etcd"), [...flags, peer], { cwd: folder, reject: false });
  const etcdctl = await etcdProgram("etcdctl");
  const call = (args: string[], input?) =>
    execa(etcdctl, [`--endpoints=${url}`, "--command-timeout=60s", ...args], { input });
  try {
    for (const batch of [0, 1, 2]) {
      const puts = Array.from({ length: 100 }, (_, index) => `put /plain/${batch}/${index} ${"x".repeat(200)}\n`);
      await call(["txn"], `\n${puts.join("")}\n\n`);
    }
    await call(["put", "/secret"], sealed(key(1)));
    await call(["put", "/secret"], sealed(key(2)));
    await call(["put", "/deleted"], sealed(key(1)));
    await call(["del", "/deleted"]);
    await call(["snapshot", "save", at("snapshot.db")]);
  } finally {
    server.kill();
    await server;
  }
}, 120_000);

test("every live object is read, and old revisions need no key", async () => {
  expect(await readContents(at("snapshot.db"), [key(2)])).toEqual({ objects: 301, encrypted: 1, locked: [] });
});

test.each([
  [[key(3)], 3, "has shed the keys before 3"],
  [[key(1)], 1, "state is older than that key"],
  [[key(2, 9)], 1, "key of that number is another"],
])("a Secret that the stack cannot open is told apart by its cause (%#)", async (keys, oldest, cause) => {
  const problem = keyProblem("b.tgz", await readContents(at("snapshot.db"), keys), keys, oldest);
  expect(problem).toMatch(new RegExp(`needs encryption key 2 for 1 of its 1 Secrets.*${cause}`));
});

test("a database whose pages are gone is refused", async () => {
  fs.writeFileSync(at("blank.db"), fs.readFileSync(at("snapshot.db")).fill(0, 16_384));
  await expect(readContents(at("blank.db"), [])).rejects.toThrow(UnreadableDatabase);
});

test("an encrypted file opens with its key, however that was saved, and not with another or when cut short", async () => {
  const [own, other] = [await ageKey(folder), await ageKey(folder, "other.key")];
  await encryptFile(at("snapshot.db"), [own.recipient], at("sealed"));
  fs.writeFileSync(own.file, `\uFEFF ${own.identity.toLowerCase()} \r\n`);
  await decryptFile(at("sealed"), [other.file, own.file], at("opened"));
  expect(fs.readFileSync(at("opened")).equals(fs.readFileSync(at("snapshot.db")))).toBe(true);
  await expect(decryptFile(at("sealed"), [other.file], at("a"))).rejects.toThrow("not encrypted to any key");
  fs.truncateSync(at("sealed"), 70_000);
  await expect(decryptFile(at("sealed"), [own.file], at("b"))).rejects.toThrow("is damaged");
});
