// Whether a stack still has the keys that a backup's Secrets are under.
import fs from "node:fs";

/** How the API server starts a Secret that it has encrypted. */
const encrypted = /k8s:enc:secretbox:v1:key(\d{1,3}):/g;
const LONGEST_MATCH = 28;

/** Lowest first. etcd keeps old revisions and freed pages, so a key that is listed may be out of use. */
export async function encryptionKeysIn(snapshot: string): Promise<number[]> {
  const keys = new Set<number>();
  let window = "";
  for await (const chunk of fs.createReadStream(snapshot, "latin1")) {
    window = window.slice(-LONGEST_MATCH) + chunk;
    for (const [, key] of window.matchAll(encrypted)) keys.add(Number(key));
  }
  return [...keys].sort((a, b) => a - b);
}

/** Throws if the Secrets cannot be read, and gives a warning if some may not be. */
export function checkEncryptionKeys(file: string, keys: number[], oldest: number): string | undefined {
  const shed = keys.filter((key) => key < oldest);
  if (shed.length === 0) return undefined;
  if (shed.length < keys.length) {
    return `${file} has traces of encryption key ${shed.at(-1)}, which is shed. If it was taken before the \`up\` that replaced that key had finished, some Secrets will be unreadable.`;
  }
  throw new Error(
    `${file} needs encryption key ${shed.at(-1)}, and this stack has shed the keys before ${oldest}. Use a later backup, ` +
      "or bring back the stack's state and config from before that (`pulumi stack export --version`, then `import`).",
  );
}
