// Whether a stack has the keys that a backup's Secrets are under.
import { changesIn } from "./backup-database";
import type { EncryptionKey } from "./backup-state";

/** How the API server starts a Secret that it has encrypted. A nonce and the box follow. */
const encrypted = /^k8s:enc:secretbox:v1:key(\d{1,3}):/;
const LONGEST_PREFIX = 28;
const NONCE_BYTES = 24;

export interface Contents {
  objects: number;
  /** How many of them are encrypted Secrets. */
  encrypted: number;
  /** For each of those that the keys do not open, the number of the key that it names. */
  locked: number[];
}

/** Decrypts every Secret, in memory. Old revisions do not count, since a restore drops them. */
export async function readContents(snapshot: string, keys: EncryptionKey[]): Promise<Contents> {
  const { xsalsa20poly1305 } = await import("@noble/ciphers/salsa.js");
  const opens = (sealed: Buffer, { secret }: EncryptionKey): boolean => {
    try {
      xsalsa20poly1305(secret, sealed.subarray(0, NONCE_BYTES)).decrypt(sealed.subarray(NONCE_BYTES));
      return true;
    } catch {
      return false;
    }
  };
  const tryToOpen = (value: Buffer): { number: number; opened: boolean } | undefined => {
    const [prefix, digits] = encrypted.exec(value.toString("latin1", 0, LONGEST_PREFIX)) ?? [];
    if (!prefix) return undefined;
    const number = Number(digits);
    return { number, opened: keys.some((key) => key.number === number && opens(value.subarray(prefix.length), key)) };
  };

  const objects = new Map<string, ReturnType<typeof tryToOpen>>();
  for (const { key, value } of changesIn(snapshot)) {
    if (value) objects.set(key, tryToOpen(value));
    else objects.delete(key);
  }
  const secrets = [...objects.values()].flatMap((secret) => secret ?? []);
  return {
    objects: objects.size,
    encrypted: secrets.length,
    locked: secrets.filter(({ opened }) => !opened).map(({ number }) => number),
  };
}

/** Why some Secrets cannot be read, if so, and what to do. `oldest` is the first key that the stack has not shed. */
export function keyProblem(
  file: string,
  contents: Contents,
  keys: EncryptionKey[],
  oldest: number,
): string | undefined {
  const needed = contents.locked.reduce((highest, number) => Math.max(highest, number), 0);
  if (needed === 0) return undefined;
  const start = `${file} needs encryption key ${needed} for ${contents.locked.length} of its ${contents.encrypted} Secrets`;
  const how = "(`pulumi stack export --version`, then `import`)";
  if (needed < oldest) {
    return `${start}, and this stack has shed the keys before ${oldest}. Use a later backup, or bring back the stack's state and config from before that ${how}.`;
  }
  const cause = keys.some(({ number }) => number === needed)
    ? "this stack's key of that number is another"
    : "this stack's state is older than that key";
  return `${start}, and ${cause}. Use an earlier backup, or bring back the state that the cluster had then ${how}.`;
}
