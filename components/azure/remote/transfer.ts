import crypto from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Transform } from "node:stream";
import { pipeline } from "node:stream/promises";
import { readScript } from "../../hosts/scripts";
import { TRANSFER_CONTAINER } from "../plan/settings";
import { azureRest } from "./client";
import { failureReason, type Remote } from "../../hosts/remote";

const API_VERSION = "api-version=2024-01-01";
const SAS_MINUTES = 30;
/** A SAS implies its own, older version of the blob service, which takes only a small file in one request. */
const BLOB_VERSION = "2021-08-06";
const VERSION_HEADER = { "x-ms-version": BLOB_VERSION };

export interface Transfer {
  run: Remote["run"];
  accountId: string;
  /** On the node. */
  path: string;
  localFile: string;
}

/** One file's passage through storage. Its key and checksum travel by Run Command, so storage can neither read nor alter it. */
interface EncryptedBlob {
  /** The ciphertext's place on this machine. */
  file: string;
  cipher: Transform;
  request(method: string, init?: RequestInit): Promise<Response>;
  onNode(script: string, permissions: string, settings?: Record<string, string>): Promise<string>;
}

async function withEncryptedBlob(
  { run, accountId, ...transfer }: Transfer,
  work: (blob: EncryptedBlob) => Promise<void>,
): Promise<void> {
  const account = await azureRest<{ name: string; properties: { primaryEndpoints: { blob: string } } }>(
    "GET",
    `${accountId}?${API_VERSION}`,
  );
  const blob = `${TRANSFER_CONTAINER}/${crypto.randomUUID()}`;
  const signedUrl = async (permissions: string): Promise<string> => {
    const signed = await azureRest<{ serviceSasToken: string }>("POST", `${accountId}/ListServiceSas?${API_VERSION}`, {
      canonicalizedResource: `/blob/${account.name}/${blob}`,
      signedResource: "b",
      signedPermission: permissions,
      signedProtocol: "https",
      signedExpiry: new Date(Date.now() + SAS_MINUTES * 60_000).toISOString().replace(/\.\d+/, ""),
    });
    return `${account.properties.primaryEndpoints.blob}${blob}?${signed.serviceSasToken}&api-version=${BLOB_VERSION}`;
  };
  const url = await signedUrl("rwd");

  // What `openssl enc -aes-256-ctr -pbkdf2 -nosalt` derives. The password is random and used once, so it needs no salt.
  const password = crypto.randomBytes(32).toString("hex");
  const derived = crypto.pbkdf2Sync(password, "", 10_000, 48, "sha256");
  const folder = await fs.promises.mkdtemp(path.join(os.tmpdir(), "bulkhead-"));
  try {
    await work({
      file: path.join(folder, "ciphertext"),
      // Counter mode encrypts and decrypts alike.
      cipher: crypto.createCipheriv("aes-256-ctr", derived.subarray(0, 32), derived.subarray(32)),
      async request(method, init = {}) {
        const response = await fetch(url, { ...init, method, headers: { ...VERSION_HEADER, ...init.headers } });
        if (!response.ok)
          throw new Error(`Storage account ${account.name} answered ${method} with ${response.status}.`);
        return response;
      },
      async onNode(script, permissions, settings) {
        const secrets = { BLOB_URL: await signedUrl(permissions), PASSWORD: password };
        const result = await run(readScript(`azure/${script}`), { ...settings, ...secrets, FILE: transfer.path });
        if (result.exitCode !== 0) throw new Error(`Could not copy ${transfer.path}: ${failureReason(result)}`);
        return result.stdout;
      },
    });
  } finally {
    await fs.promises.rm(folder, { recursive: true });
    // Should this fail, the account's lifecycle rule deletes the blob.
    await fetch(url, { method: "DELETE", headers: VERSION_HEADER }).catch(() => undefined);
  }
}

async function sha256Of(file: string): Promise<string> {
  const hash = crypto.createHash("sha256");
  for await (const chunk of fs.createReadStream(file)) hash.update(chunk as Buffer);
  return hash.digest("hex");
}

export function download(transfer: Transfer): Promise<void> {
  return withEncryptedBlob(transfer, async ({ file, cipher, request, onNode }) => {
    const checksum = await onNode("send-file.sh", "w");
    await pipeline((await request("GET")).body ?? [], fs.createWriteStream(file));
    if (!checksum.startsWith(await sha256Of(file)))
      throw new Error(`${transfer.path} was altered on its way. Try again.`);
    await fs.promises.rm(transfer.localFile, { force: true });
    await pipeline(fs.createReadStream(file), cipher, fs.createWriteStream(transfer.localFile, { mode: 0o600 }));
  });
}

export function upload(transfer: Transfer): Promise<void> {
  return withEncryptedBlob(transfer, async ({ file, cipher, request, onNode }) => {
    await pipeline(fs.createReadStream(transfer.localFile), cipher, fs.createWriteStream(file));
    await request("PUT", { body: await fs.openAsBlob(file), headers: { "x-ms-blob-type": "BlockBlob" } });
    await onNode("receive-file.sh", "r", { SHA256: await sha256Of(file) });
  });
}
