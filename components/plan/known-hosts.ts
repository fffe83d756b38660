import { createHmac } from "node:crypto";
import { parseKeyLine } from "./key-line";

interface Entry {
  line: number;
  marker?: string;
  lists: (name: string) => boolean;
  type: string;
  blob: string;
}

/** The types that can be pinned, best first. It is the order of `hostKey`, so a key can move here with no change. */
const pinnable = [/^ssh-ed25519$/, /^ecdsa-sha2-nistp\d+$/];
const canPin = ({ type }: Entry): boolean => pinnable.some((pattern) => pattern.test(type));

/**
 * A known_hosts file, or what ssh-keyscan printed. As in OpenSSH, a bad line about another host does no harm.
 * What it throws says what is wrong and never quotes a line, since the file may be the wrong one and a secret.
 */
export class KnownHosts {
  private readonly entries: Entry[];
  private readonly revoked: Map<string, number>;

  constructor(text: string) {
    if (text.includes("\0")) throw new Error("It is not UTF-8 text. Save it as UTF-8; PowerShell's > writes UTF-16.");
    if (text.includes("PRIVATE KEY-----")) throw new Error("It is a private key. Name a file of ssh-keyscan's output.");
    const entries = text.split(/\r\n?|\n/).flatMap((line, index) => readLine(line.trim(), index + 1) ?? []);
    const revocations = entries.filter(({ marker }) => marker === "@revoked");
    // A revocation that cannot be read would leave its key in use.
    revocations.forEach(checkKey);
    this.revoked = new Map(revocations.map(({ blob, line }) => [blob, line]));
    this.entries = entries.filter(({ marker }) => marker !== "@revoked");
  }

  /** The key to pin for the host that SSH dials, as `TYPE BASE64`. */
  keyOf(host: string, port: number): string {
    const name = port === 22 ? host : `[${host}]:${port}`;
    const scan = `ssh-keyscan ${port === 22 ? "" : `-p ${port} `}${host}`;
    const listed = this.entries.filter(({ lists }) => lists(name));
    const own = listed.filter(({ marker }) => marker === undefined);
    own.forEach(checkKey);
    const valid = own.filter(({ blob }) => !this.revoked.has(blob));

    for (const entry of valid) {
      const rival = valid.find(({ type, blob }) => type === entry.type && blob !== entry.blob);
      if (!rival) continue;
      throw new Error(`Lines ${entry.line} and ${rival.line} give ${name} different keys. Remove the one that is old.`);
    }
    const [best] = pinnable.flatMap((pattern) => valid.filter(({ type }) => pattern.test(type)));
    if (best) return `${best.type} ${best.blob}`;

    const fix = `Check what \`${scan}\` prints, and add it.`;
    const revoked = own.find(canPin);
    if (revoked) throw new Error(`Line ${this.revoked.get(revoked.blob)} revokes the key of ${name}. ${fix}`);
    if (listed.length === 0) throw new Error(`It has no key for ${name}. ${fix}`);
    throw new Error(`It has no Ed25519 or ECDSA key for ${name}, and an RSA key or a CA cannot be pinned. ${fix}`);
  }

  /** Throws if the file revokes this key, for whichever host. */
  checkNotRevoked(key: string): void {
    const line = this.revoked.get(parseKeyLine(key).blob);
    if (line !== undefined) throw new Error(`Line ${line} revokes this key. Give the host a new one, or mark it lost.`);
  }
}

function readLine(text: string, line: number): Entry | undefined {
  if (text === "" || text.startsWith("#")) return undefined;
  const fields = text.split(/\s+/);
  const marker = text.startsWith("@") ? fields.shift() : undefined;
  if (marker !== undefined && !["@revoked", "@cert-authority"].includes(marker)) {
    throw new Error(`Line ${line} has an unknown marker. Write @revoked or @cert-authority.`);
  }
  const [names = "", type = "", blob = ""] = fields;
  return { line, marker, lists: names.startsWith("|1|") ? hashedName(names) : namePatterns(names), type, blob };
}

function checkKey({ line, type, blob }: Entry): void {
  // Old files have these beside the keys that matter, and parseKeyLine refuses them.
  if (type === "ssh-dss") return;
  try {
    parseKeyLine(`${type} ${blob}`);
  } catch {
    throw new Error(`Line ${line} is cut short or damaged. Write it on one line, as "HOST ssh-ed25519 AAAA...".`);
  }
}

/** `|1|SALT|HASH`, as HashKnownHosts and `ssh-keyscan -H` write a name. */
function hashedName(field: string): Entry["lists"] {
  const [, , salt = "", hash] = field.split("|");
  const key = Buffer.from(salt, "base64");
  return (name) => createHmac("sha1", key).update(name).digest("base64") === hash;
}

/** Names between commas, with `*` and `?` as wildcards. One that starts with `!` keeps a host off the whole line. */
function namePatterns(field: string): Entry["lists"] {
  const patterns = field.split(",");
  const anyOf = (some: string[]): RegExp => new RegExp(`^(${some.map(wildcardSource).join("|")})$`, "i");
  const wanted = anyOf(patterns.filter((pattern) => !pattern.startsWith("!")));
  const unwanted = anyOf(patterns.filter((pattern) => pattern.startsWith("!")).map((pattern) => pattern.slice(1)));
  return (name) => wanted.test(name) && !unwanted.test(name);
}

function wildcardSource(pattern: string): string {
  return pattern
    .replace(/^\[(.*)\]:22$/, "$1")
    .replace(/[^\w*?]/g, "\\$&")
    .replace(/\*+/g, ".*")
    .replaceAll("?", ".");
}
