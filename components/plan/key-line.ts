import { createHash } from "node:crypto";
import sshpk from "sshpk";

/** One line of an authorized_keys file. */
export interface KeyLine {
  /** In lower case, without their values. */
  options: string[];
  type: string;
  /** The key itself, in base64. Two lines hold the same key when this is the same. */
  blob: string;
  comment: string;
}

const negatable = ["agent-forwarding", "port-forwarding", "x11-forwarding", "pty", "user-rc", "touch-required"];
const flags = ["cert-authority", "restrict", "verify-required", ...negatable, ...negatable.map((flag) => `no-${flag}`)];
const valued = ["command", "environment", "expiry-time", "from", "permitlisten", "permitopen", "principals", "tunnel"];

/** Keys on FIDO tokens, which sshpk cannot read, and how many fields each has. */
const tokenKeyFields = new Map([
  ["sk-ssh-ed25519@openssh.com", 3],
  ["sk-ecdsa-sha2-nistp256@openssh.com", 4],
]);

const keyPattern = /^((?:ssh|ecdsa|sk)-\S+)[ \t]+(\S+)\s*(.*)/s;
const optionPattern = /^([\w-]+)(="(?:\\"|\\(?!")|[^"\\])*")?(,|[ \t]+)/;

/** Reads a line as sshd does. What it throws says what is wrong and never quotes the line, which may be a secret. */
export function parseKeyLine(line: string): KeyLine {
  if (/\p{Cc}/u.test(line.replaceAll("\t", " "))) throw new Error("holds a control character. Save it as UTF-8 text.");
  const { options, rest } = splitOptions(line);
  const [, type, blob, comment = ""] = keyPattern.exec(rest) ?? [];
  if (type === undefined || blob === undefined) {
    throw new Error('is not of the form "[options] ssh-ed25519 AAAA... [comment]". Paste the text of the .pub file.');
  }
  if (options.some(({ name, hasValue }) => !(hasValue ? valued : flags).includes(name))) {
    throw new Error("has an option that sshd does not know, so sshd would skip it. See AUTHORIZED_KEYS in sshd(8).");
  }
  if (type.includes("-cert-")) throw new Error("is a certificate. Give its key, or its CA's with cert-authority.");
  if (type === "ssh-dss") throw new Error("is a DSA key, which sshd no longer accepts. Make an ed25519 key.");
  if (!isWhole(type, blob)) throw new Error("holds a key that is cut short or damaged. Paste it again, on one line.");
  return { options: options.map(({ name }) => name), type, blob, comment };
}

/** Names a key for people, by the fingerprint that ssh-keygen shows. An option's value may be a secret, so none is shown. */
export function describeKeyLine(line: string): string {
  const { options, blob, comment } = parseKeyLine(line);
  const fingerprint = createHash("sha256").update(blob, "base64").digest("base64").replace(/=+$/, "");
  return [`SHA256:${fingerprint}`, comment, options.length > 0 && `(${options.join(",")})`].filter(Boolean).join(" ");
}

function splitOptions(line: string): { options: { name: string; hasValue: boolean }[]; rest: string } {
  const options = [];
  let rest = line;
  for (let more = !keyPattern.test(line); more;) {
    const [text, name, value, separator] = optionPattern.exec(rest) ?? [];
    if (text === undefined || name === undefined) return { options, rest: "" };
    options.push({ name: name.toLowerCase(), hasValue: value !== undefined });
    rest = rest.slice(text.length);
    more = separator === ",";
  }
  return { options, rest };
}

function isWhole(type: string, blob: string): boolean {
  const bytes = Buffer.from(blob, "base64");
  const fields = tokenKeyFields.get(type);
  if (bytes.toString("base64") !== blob) return false;
  try {
    if (fields === undefined) return sshpk.parseKey(`${type} ${blob}`, "ssh").toBuffer("rfc4253").equals(bytes);
    let end = 0;
    for (let field = 0; field < fields; field++) end += 4 + bytes.readUInt32BE(end);
    return end === bytes.length && bytes.toString("utf8", 4, 4 + bytes.readUInt32BE(0)) === type;
  } catch {
    return false;
  }
}
