import type { Duplex } from "node:stream";
import { Client } from "ssh2";
import sshpk from "sshpk";
import type { Place } from "./hosts";

export const SILENCE_MS = 10_000;

/** The host's key, as `TYPE BASE64`. It hangs up before any login. */
export function scanHostKey({ host, port }: Place, sock?: Duplex): Promise<string> {
  return new Promise((resolve, reject) => {
    new Client()
      .on("error", ({ message }) => reject(new Error(`${host}:${port} gave no Ed25519 or ECDSA host key: ${message}`)))
      .on("close", () => reject(new Error(`${host}:${port} closed the connection.`)))
      .connect({
        host,
        port,
        sock,
        username: "nobody",
        readyTimeout: SILENCE_MS,
        algorithms: {
          serverHostKey: ["ssh-ed25519", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521"],
        },
        hostVerifier: (offered: Buffer) => {
          try {
            resolve(sshpk.parseKey(offered, "rfc4253").toString("ssh").split(" ", 2).join(" "));
          } catch {
            reject(new Error(`${host}:${port} gave a host key that cannot be read.`));
          }
          return false;
        },
      });
  });
}

/** As `ssh-keygen -l` prints it. */
export const fingerprintOf = (key: string): string => sshpk.parseKey(key, "ssh").fingerprint("sha256").toString();
