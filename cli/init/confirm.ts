// A key that came over the network is worth nothing until the user has compared it with the host's own.
import readline from "node:readline";
import { fingerprintOf } from "./scan";

export interface Scanned {
  /** The host, for the user. */
  label: string;
  hostKey: string;
}

/** Rejects unless every key is confirmed. */
export type Confirm = (scanned: Scanned[]) => Promise<void>;

const unconfirmed = "Nothing was written.";

function show(scanned: Scanned[]): void {
  const width = Math.max(...scanned.map(({ label }) => label.length));
  for (const { label, hostKey } of scanned) {
    const twin = scanned.find((other) => other.hostKey === hostKey)!.label;
    const note = twin === label ? "" : `  (the key of ${twin} too: either could pose as the other)`;
    console.log(`  ${label.padEnd(width)}  ${hostKey.split(" ")[0]}  ${fingerprintOf(hostKey)}${note}`);
  }
}

/** `known` is any text that holds the fingerprints, such as the hosts' console logs. */
export const byFingerprints =
  (known: string): Confirm =>
  async (scanned) => {
    show(scanned);
    const strangers = scanned.filter(({ hostKey }) => !known.includes(fingerprintOf(hostKey)));
    if (strangers.length === 0) return;
    throw new Error(
      `--fingerprints lacks the key of ${strangers.map(({ label }) => label).join(", ")}. ${unconfirmed}`,
    );
  };

export function byAsking(): { confirm: Confirm; close: () => void } {
  const input = readline.createInterface({ input: process.stdin });
  const answers = input[Symbol.asyncIterator]();
  return {
    close: () => input.close(),
    async confirm(scanned) {
      show(scanned);
      console.log("On each host's console, `ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub` prints its own.");
      process.stdout.write("Are they all the same? Type yes: ");
      const { value } = (await answers.next()) as { value?: string };
      if (value?.trim().toLowerCase() === "yes") return;
      const remedy =
        value === undefined ? "Without a terminal, pass --fingerprints." : "Only the word yes confirms them.";
      throw new Error(`The keys were not confirmed. ${unconfirmed} ${remedy}`);
    },
  };
}
