import { generateKeyPairSync } from "node:crypto";
import sshpk from "sshpk";

const sshLine = ({ publicKey }) =>
  sshpk
    .parseKey(publicKey.export({ type: "spki", format: "pem" }), "pem")
    .toString("ssh")
    .split(" ", 2)
    .join(" ");

export const ed25519Key = () => sshLine(generateKeyPairSync("ed25519"));
export const rsaKey = sshLine(generateKeyPairSync("rsa", { modulusLength: 3072 }));
const ecdsaKey = sshLine(generateKeyPairSync("ec", { namedCurve: "P-256" }));

/** What ssh-keyscan prints for a host with Debian's three keys. */
export const keyscanOf = (host: string) =>
  [rsaKey, ecdsaKey, ed25519Key()]
    .map((key) => `# ${host}:22 SSH-2.0-OpenSSH_10.0p2 Debian-7\n${host} ${key}\n`)
    .join("");
