import { bech32 } from "bech32";
import { z } from "zod";
import { text } from "./fields";

const KEY_BYTES = 32;

function isRecipient(key: string): boolean {
  const decoded = bech32.decodeUnsafe(key);
  return decoded?.prefix === "age" && bech32.fromWordsUnsafe(decoded.words)?.length === KEY_BYTES;
}

/** An X25519 public key, the kind that every release of age takes. No message repeats it, as it may be the private one. */
export const ageRecipient = text
  .transform((key) => key.toLowerCase().replace(/^#?\s*public key:\s*/, ""))
  .superRefine((key, context) => {
    if (key.includes("age-secret-key-")) {
      context.addIssue("This is the private key. Keep it elsewhere, and give what `age-keygen -y` prints for it.");
    } else if (!/^age1[^1]*$/.test(key)) {
      context.addIssue("Give a public key from `age-keygen`, age1... SSH, plugin and post-quantum keys are not taken.");
    } else if (!isRecipient(key)) {
      context.addIssue("This key's checksum is wrong. Copy it again.");
    }
  });

/** A list, or one text of several. */
export const ageRecipients = z.preprocess(
  (value: string | string[]) => (typeof value === "string" ? value.trim().split(/\s*[,\n]\s*/) : value),
  z.array(ageRecipient),
);
