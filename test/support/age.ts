import { generateX25519Identity, identityToRecipient } from "age-encryption";
import fs from "node:fs";
import path from "node:path";

/** Writes a new private key into `folder`, as `age-keygen` does. */
export async function ageKey(folder: string, name = "backup.key") {
  const identity = await generateX25519Identity();
  const recipient = await identityToRecipient(identity);
  const file = path.join(folder, name);
  fs.writeFileSync(file, `# public key: ${recipient}\n${identity}\n`, { mode: 0o600 });
  return { identity, recipient, file };
}
