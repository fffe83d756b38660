import { z } from "zod";
import { integer } from "./fields";
import type { Problem } from "./problems";
import type { ClusterSettings } from "./settings";

export const trustSchema = z.strictObject({
  generation: integer(1, 100)
    .default(1)
    .describe("Add one to replace every CA, the ServiceAccount key and all they signed."),
  oldestEncryptionKey: integer(1, 100)
    .default(1)
    .describe("Destroys the keys for Secrets before this one, and with them the backups that they encrypt."),
});

/** The first generation keeps the names that it had before there were others. */
export const ofGeneration = (name: string, generation: number): string =>
  generation > 1 ? `${name}-g${generation}` : name;

/** The one CA that the controller manager signs with, while ca.crt may hold two. */
export const signingCaFile = "/etc/kubernetes/pki/signing-ca.crt";

export function trustProblems({ trust, encryptionKey }: Partial<ClusterSettings>): Problem[] {
  if (!trust || !encryptionKey || trust.oldestEncryptionKey <= encryptionKey) return [];
  const message = `That would shed key ${encryptionKey}, which is in use. Raise encryptionKey first.`;
  return [{ key: "trust.oldestEncryptionKey", message }];
}

/** Said by the preview of the `up` that sheds keys. `since` gives the time at which each key had taken over. */
export function sheddingWarning(before: number, oldest: number, since: Record<string, string>): string | undefined {
  if (oldest <= before) return undefined;
  const when = since[oldest] ? `, at ${since[oldest]},` : "";
  return `This destroys the encryption keys before ${oldest}. Backups from before key ${oldest} took over${when} will no longer restore, so take a new one.`;
}
