import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import sshpk from "sshpk";
import { stateDir } from "./paths";

export interface LabLogin {
  user: "bulkhead";
  privateKey: string;
  publicKey: string;
}

export const loginKeyFile: string = path.join(stateDir, "lab_ed25519");

function createLoginKey(): void {
  const draft = `${loginKeyFile}.${randomUUID()}`;
  fs.mkdirSync(stateDir, { recursive: true });
  fs.writeFileSync(draft, sshpk.generatePrivateKey("ed25519").toString("openssh"), { mode: 0o600 });
  try {
    // Unlike a rename, a link never replaces the key that another process has just made.
    fs.linkSync(draft, loginKeyFile);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  } finally {
    fs.rmSync(draft);
  }
}

/** The account on every host. It has sudo without a password, and root takes the same key. */
export function labLogin(): LabLogin {
  if (!fs.existsSync(loginKeyFile)) createLoginKey();
  const privateKey = fs.readFileSync(loginKeyFile, "utf8");
  const publicKey = sshpk.parsePrivateKey(privateKey).toPublic();
  publicKey.comment = "bulkhead-lab";
  return { user: "bulkhead", privateKey, publicKey: publicKey.toString("ssh") };
}
