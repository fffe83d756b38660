// A backup is a gzipped tar of manifest.json and snapshot.db, which may be encrypted. docs/backup.md promises that later
// releases open it. components/scripts/backup/take.sh writes it too.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import * as tar from "tar";
import { z } from "zod";
import { decryptFile, isEncrypted } from "./backup-age";

const MANIFEST = "manifest.json";
export const SNAPSHOT = "snapshot.db";
const DIGEST_BYTES = 32;

export const currentFormat = { format: "bulkhead-backup", version: 1 } as const;

export const snapshotSchema = z.object({
  sha256: z.string().regex(/^[0-9a-f]{64}$/),
  revision: z.number(),
  keys: z.number(),
});

const anyVersionSchema = z.object({ format: z.literal(currentFormat.format), version: z.number() });

/** Unknown fields are ignored, so a release may add some without a new version. */
const manifestSchema = anyVersionSchema.extend({
  version: z.literal(currentFormat.version),
  clusterId: z.string(),
  kubernetesVersion: z.string().regex(/^\d+\.\d+\.\d+$/),
  createdAt: z.iso.datetime(),
  node: z.string(),
  /** 0.1.0 did not write it. */
  trustGeneration: z.number().optional(),
  snapshot: snapshotSchema,
});

export type Manifest = z.output<typeof manifestSchema>;

/** Holds a snapshot against the digest taken on its host, and against the one with which etcd ends the file. */
export async function snapshotIsIntact(file: string, sha256: string): Promise<boolean> {
  const dataBytes = (fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0) - DIGEST_BYTES;
  if (dataBytes <= 0) return false;
  const hash = createHash("sha256");
  for await (const chunk of fs.createReadStream(file, { end: dataBytes - 1 })) hash.update(chunk);
  const trailer = await buffer(fs.createReadStream(file, { start: dataBytes }));
  return hash.copy().digest().equals(trailer) && hash.update(trailer).digest("hex") === sha256;
}

/** Packs the snapshot that is in `folder` as `file`, which must not exist. */
export async function packBackup(folder: string, manifest: Manifest, file: string): Promise<void> {
  fs.writeFileSync(path.join(folder, MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`, { mode: 0o600 });
  await pipeline(
    tar.create({ cwd: folder, gzip: true, portable: true }, [MANIFEST, SNAPSHOT]),
    fs.createWriteStream(file, { flags: "wx", mode: 0o600, flush: true }),
  );
}

/** Unpacks `file` into `folder` and checks all of it. */
export async function unpackBackup(file: string, folder: string, identityFiles: string[] = []): Promise<Manifest> {
  if (!fs.statSync(file, { throwIfNoEntry: false })?.isFile()) throw new Error(`There is no file ${file}.`);
  fs.accessSync(file, fs.constants.R_OK);
  const damaged = (why: string): Error => new Error(`${file} is damaged, or is not a Bulkhead backup: ${why}.`);

  const decrypted = (await isEncrypted(file)) ? path.join(folder, "decrypted.tgz") : undefined;
  if (decrypted) await decryptFile(file, identityFiles, decrypted);

  let written: unknown;
  try {
    tar.extract({
      file: decrypted ?? file,
      cwd: folder,
      sync: true,
      strict: true,
      preserveOwner: false,
      filter: (name, entry) => [MANIFEST, SNAPSHOT].includes(name) && "type" in entry && entry.type === "File",
    });
    written = JSON.parse(fs.readFileSync(path.join(folder, MANIFEST), "utf8"));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "ENOSPC") throw new Error(`${folder} has no room to unpack ${file}. Point TMPDIR at a larger disk.`);
    throw damaged(code === "ENOENT" ? `it has no ${MANIFEST}` : message);
  } finally {
    if (decrypted) fs.rmSync(decrypted);
  }

  const version = anyVersionSchema.safeParse(written).data?.version ?? 0;
  if (version > currentFormat.version) {
    throw new Error(`${file} is in backup format ${version}, from a later Bulkhead. Upgrade Bulkhead to restore it.`);
  }
  const manifest = manifestSchema.safeParse(written).data;
  if (!manifest) throw damaged("its manifest is not valid");
  if (!(await snapshotIsIntact(path.join(folder, SNAPSHOT), manifest.snapshot.sha256))) {
    throw damaged("its snapshot does not match its checksum");
  }
  return manifest;
}
