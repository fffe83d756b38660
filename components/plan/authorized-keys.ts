import { z } from "zod";
import type { SshLogin } from "./inventory";
import { parseKeyLine } from "./key-line";
import { refuse } from "./problems";

const accountRule =
  'is not an account name. Use up to 32 lower-case letters, digits, "_", "-" or ".", starting with a letter or "_".';

export const accountSchema = z.string().regex(/^[a-z_][a-z0-9_.-]{0,31}$/, accountRule);

/** Formats of several lines, which deserve one message and not one for each line. */
const foreignFormats: [RegExp, string][] = [
  [/PuTTY-User-Key-File/, "is a PuTTY private key. Give its public half: puttygen -L FILE"],
  [/-\s*BEGIN [A-Z0-9 ]*PRIVATE KEY/, "is a private key. Give its public half: ssh-keygen -y -f FILE"],
  [/BEGIN SSH2 PUBLIC KEY/, "is in SSH2 format, as PuTTY saves it. Convert it: ssh-keygen -i -f FILE"],
  [/BEGIN (RSA )?PUBLIC KEY/, "is in PEM format. Convert it: ssh-keygen -i -m PKCS8 -f FILE"],
];

const linesOf = (text: string): string[] => text.split(/\r\n?|\n/).map((line) => line.trim());
const holdsKey = (line: string): boolean => line !== "" && !line.startsWith("#");

function problemsIn(text: string): string[] {
  const foreign = foreignFormats.find(([pattern]) => pattern.test(text));
  if (foreign) return [foreign[1]];
  return linesOf(text).flatMap((line, index, lines) => {
    try {
      if (holdsKey(line)) parseKeyLine(line);
      return [];
    } catch (error) {
      return [`${lines.length > 1 ? `line ${index + 1} ` : ""}${(error as Error).message}`];
    }
  });
}

/** One account's keys: a list of texts, or one text, each of any number of lines. Gives one clean line for each key. */
export const keyLinesSchema = z
  .union([z.array(z.string()), z.string()], "must be a list of public keys. Write [] to remove them all.")
  .transform((value, context) => {
    const texts = [value].flat();
    texts.forEach((text, index) => {
      const path = Array.isArray(value) ? [index] : [];
      for (const message of problemsIn(text)) context.addIssue({ code: "custom", message, path });
    });
    const lines = [...new Set(texts.flatMap(linesOf).filter(holdsKey))];
    // More likely a variable that was not set than a wish to remove every key.
    if (texts.length > 0 && lines.length === 0) context.addIssue("holds no key. Write [] to remove them all.");
    return lines;
  });

export const authorizedKeysSchema = z.record(accountSchema, keyLinesSchema, {
  error: (issue) => (issue.code === "invalid_key" ? accountRule : "must map each account to a list of public keys."),
});

/** Options that forbid only what Pulumi never asks for. Any other may stop its login, its script or its tunnel. */
const harmlessOptions = ["no-agent-forwarding", "no-pty", "no-user-rc", "no-x11-forwarding"];

/**
 * Why giving `account` exactly `keys` could shut Pulumi out, or undefined if it cannot.
 * Every one of `logins` is taken to end on the account's host.
 */
export function lockoutReason(account: string, keys: string[], logins: SshLogin[]): string | undefined {
  const lines = keyLinesSchema.parse(keys).map(parseKeyLine);
  for (const { publicKey } of logins.filter(({ user }) => user === account)) {
    if (lines.length === 0) return "An empty list takes away the key that Pulumi logs in with.";
    if (publicKey === undefined) {
      return "An SSH agent picks the key that Pulumi logs in with, so the list may lack it. Name it in `publicKey`.";
    }
    const { blob } = parseKeyLine(publicKey.trim());
    // sshd goes by the first line that fits.
    const line = lines.find((candidate) => candidate.blob === blob);
    if (!line) return "The list lacks the key that Pulumi logs in with.";
    const limits = line.options.filter((option) => !harmlessOptions.includes(option));
    if (limits.length > 0) return `The list restricts the key that Pulumi logs in with (${limits.join(", ")}).`;
  }
  return undefined;
}

export function locksOut(account: string, keys: string[], logins: SshLogin[]): boolean {
  return lockoutReason(account, keys, logins) !== undefined;
}

/** The keys that deleting the resource takes away, in base64: those that it wrote, apart from Pulumi's own. */
export function revocableKeys(account: string, keys: string[], logins: SshLogin[]): string[] {
  const own = logins.flatMap(({ user, publicKey }) =>
    user === account && publicKey !== undefined ? [parseKeyLine(publicKey.trim()).blob] : [],
  );
  return keys.map((line) => parseKeyLine(line).blob).filter((blob) => !own.includes(blob));
}

const asFile = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");

/** The two files that the scripts take for an account. A lockout that is not allowed is refused under `key`. */
export function planAccount(
  account: string,
  keys: string[],
  logins: SshLogin[],
  { key, optIn, allowLockout }: { key: string; optIn: string; allowLockout?: boolean },
): { keys: string; revocable: string; locksOut: boolean } {
  const lockout = lockoutReason(account, keys, logins);
  if (lockout !== undefined && !allowLockout) {
    const message =
      `These keys for "${account}" could lock Pulumi out. ${lockout} Keep that key as it is, or let Pulumi log in ` +
      `as another account, or opt in with ${optIn}.`;
    refuse([{ key, message }]);
  }
  return {
    keys: asFile(keys),
    revocable: asFile(revocableKeys(account, keys, logins)),
    locksOut: lockout !== undefined,
  };
}
