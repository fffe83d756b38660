import fs from "node:fs";
import path from "node:path";
import { KnownHosts } from "../components/plan/known-hosts";
import type { Problem } from "../components/plan/problems";
import { unreadable } from "./project-path";

/** A machine that SSH dials: a node or the bastion. */
export interface SshTarget {
  /** Where its `hostKey` is, or would be, in the config. */
  key: string;
  host: string;
  port: number;
  hostKey?: string;
  lost?: boolean;
}

/** For a lost node, which is never dialled and which a new scan cannot find. It is SHA-256 of "lost": nobody holds it. */
export const placeholderKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHb3XmEp/jATW9RNgKt8xG/bqBkHdY3ICPPiUXvu8rHp";

function readKnownHosts(file: string): KnownHosts | Problem {
  try {
    return new KnownHosts(fs.readFileSync(file, "utf8"));
  } catch (error) {
    return { key: "ssh.knownHostsFile", message: `${file}: ${unreadable(error)}` };
  }
}

/** The key of each machine: its own `hostKey`, or else the one in the file. */
export function findHostKeys(machines: SshTarget[], file?: string): { keys: Map<string, string>; problems: Problem[] } {
  const keys = new Map<string, string>();
  const known = file === undefined ? undefined : readKnownHosts(file);
  if (known && !(known instanceof KnownHosts)) return { keys, problems: [known] };

  const problems: Problem[] = [];
  for (const { key, host, port, hostKey, lost } of machines) {
    try {
      if (hostKey !== undefined) known?.checkNotRevoked(hostKey);
      const found = hostKey ?? known?.keyOf(host, port);
      if (found === undefined) problems.push({ key, message: "Missing. Set it, or set ssh.knownHostsFile." });
      else keys.set(key, found);
    } catch (error) {
      if (lost) keys.set(key, hostKey ?? placeholderKey);
      else problems.push({ key, message: `${path.basename(file!)}: ${(error as Error).message}` });
    }
  }
  return { keys, problems };
}
