// An encrypted backup is an ordinary one inside age's binary format, so `age -d` opens it too.
import fs from "node:fs";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";

const AGE_HEADER = "age-encryption.org/";
const ARMOR_HEADER = "-----BEGIN AGE ENCRYPTED FILE-----";

type Bytes = ReadableStream<Uint8Array>;
const bytesOf = (file: string): Bytes => Readable.toWeb(fs.createReadStream(file)) as Bytes;
const write = (bytes: Bytes, file: string): Promise<void> =>
  pipeline(bytes, fs.createWriteStream(file, { flags: "wx", mode: 0o600, flush: true }));

export async function isEncrypted(file: string): Promise<boolean> {
  const start = await text(fs.createReadStream(file, { end: ARMOR_HEADER.length }));
  if (start.startsWith(ARMOR_HEADER))
    throw new Error(`${file} is in age's text form. Decrypt it with \`age -d\` first.`);
  return start.startsWith(AGE_HEADER);
}

/** `target` must not exist. */
export async function encryptFile(file: string, recipients: string[], target: string): Promise<void> {
  const { Encrypter } = await import("age-encryption");
  const encrypter = new Encrypter();
  for (const recipient of recipients) encrypter.addRecipient(recipient);
  await write(await encrypter.encrypt(bytesOf(file)), target);
}

/** The private keys in a file that `age-keygen` wrote. No message repeats one. */
function identitiesIn(file: string): string[] {
  if (/age-secret-key-/i.test(file)) throw new Error("--identity takes the path of a file, not the key itself.");
  let contents: string;
  try {
    contents = fs.readFileSync(file, "latin1");
  } catch (error) {
    throw new Error(`--identity: cannot read ${file} (${(error as NodeJS.ErrnoException).code}).`);
  }
  if (contents.startsWith(AGE_HEADER) || contents.startsWith(ARMOR_HEADER)) {
    throw new Error(`--identity: ${file} is itself encrypted. Pass \`--identity <(age -d ${file})\`.`);
  }
  // PowerShell's > writes UTF-16.
  const keys = contents.replaceAll("\0", "").match(/AGE-SECRET-KEY-[\w-]+/gi);
  if (!keys) throw new Error(`--identity: ${file} holds no private key. It is the line AGE-SECRET-KEY-1...`);
  return keys.map((key) => key.toUpperCase());
}

/** `target` must not exist. */
export async function decryptFile(file: string, identityFiles: string[], target: string): Promise<void> {
  if (identityFiles.length === 0) throw new Error(`${file} is encrypted. Name its private key's file with --identity.`);
  const { Decrypter } = await import("age-encryption");
  const decrypter = new Decrypter();
  for (const identityFile of identityFiles) {
    for (const identity of identitiesIn(identityFile)) {
      try {
        decrypter.addIdentity(identity);
      } catch {
        throw new Error(`--identity: a key in ${identityFile} is damaged.`);
      }
    }
  }
  try {
    await write(await decrypter.decrypt(bytesOf(file)), target);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "ENOSPC") throw new Error(`There is no room to decrypt ${file}. Point TMPDIR at a larger disk.`);
    if (message.includes("no identity matched")) {
      throw new Error(`${file} is not encrypted to any key in ${identityFiles.join(" or ")}.`);
    }
    throw new Error(`${file} is damaged: it does not decrypt (${message}).`);
  }
}
