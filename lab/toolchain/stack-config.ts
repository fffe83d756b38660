import { createCipheriv, pbkdf2Sync, randomBytes } from "node:crypto";

type Tree = Record<string, unknown>;

/**
 * The `config` section of a stack's settings file. A secret path is like `ssh.privateKey` or `nodes[0].token`, and
 * covers every string below it.
 */
export function stackConfig(plain: object, secretPaths: string[], encrypt: (text: string) => string): Tree {
  const config = JSON.parse(JSON.stringify(plain)) as Tree;
  for (const secretPath of secretPaths) {
    const keys = secretPath.split(/[.[\]]/).filter(Boolean);
    const last = keys.pop() ?? "";
    const parent = keys.reduce<Tree | undefined>((tree, key) => tree?.[key] as Tree | undefined, config);
    if (parent?.[last] === undefined) throw new Error(`The config has no ${secretPath} to make secret.`);
    parent[last] = seal(parent[last], encrypt);
  }
  const qualified = (key: string): string => (key.includes(":") ? key : `bulkhead:${key}`);
  return Object.fromEntries(Object.entries(config).map(([key, value]) => [qualified(key), value]));
}

/** Encrypts as Pulumi's passphrase provider does. `pulumi config set` would derive the key again for every value. */
export function passphraseEncrypter(passphrase: string, encryptionSalt: string): (text: string) => string {
  const salt = Buffer.from(encryptionSalt.split(":")[1] ?? "", "base64");
  let key: Buffer | undefined;
  return (text) => {
    key ??= pbkdf2Sync(passphrase, salt, 1_000_000, 32, "sha256");
    const nonce = randomBytes(12);
    const cipher = createCipheriv("aes-256-gcm", key, nonce);
    const sealed = Buffer.concat([cipher.update(text), cipher.final(), cipher.getAuthTag()]);
    return `v1:${nonce.toString("base64")}:${sealed.toString("base64")}`;
  };
}

function seal(value: unknown, encrypt: (text: string) => string): unknown {
  if (typeof value === "string") return { secure: encrypt(value) };
  if (Array.isArray(value)) return value.map((item) => seal(item, encrypt));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, seal(item, encrypt)]));
}
