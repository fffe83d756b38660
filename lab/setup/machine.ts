import fs from "node:fs";
import path from "node:path";
import { withLock } from "./lock";
import { withProgress } from "./progress";
import { run } from "./run";

const debianKeyring = "/usr/share/keyrings/debian-archive-keyring.gpg";
const packageByProgram = {
  runc: "runc",
  mmdebstrap: "mmdebstrap",
  ip: "iproute2",
  curl: "curl",
  gpg: "gpg",
  "gpg-agent": "gpg-agent",
  "ssh-keygen": "openssh-client",
};

/** The processor as Debian, Go and OCI all spell it. */
export const architecture: string = process.arch === "x64" ? "amd64" : process.arch;

export function labUnavailableReason(): string | undefined {
  if (process.platform !== "linux") return `the lab needs Linux, and this is ${process.platform}`;
  if (process.geteuid?.() !== 0) return "the lab needs root, to make namespaces, mounts and a bridge";
  return undefined;
}

export function requireLab(): void {
  const reason = labUnavailableReason();
  if (reason) throw new Error(`Cannot run here: ${reason}.`);
}

export function isInstalled(program: string): boolean {
  return (process.env.PATH ?? "").split(path.delimiter).some((folder) => fs.existsSync(path.join(folder, program)));
}

function missingPackages(extra: Record<string, string>): string[] {
  const wanted = Object.entries({ ...packageByProgram, ...extra });
  const missing = wanted.flatMap(([program, name]) => (isInstalled(program) ? [] : [name]));
  return fs.existsSync(debianKeyring) ? missing : [...missing, "debian-archive-keyring"];
}

/** Installs the programs that the lab itself runs, and the `extra` ones, whose packages are given by program. */
export async function prepareMachine(extra: Record<string, string> = {}): Promise<void> {
  requireLab();
  if (missingPackages(extra).length === 0) return;
  await withLock("apt", async () => {
    const missing = missingPackages(extra);
    if (missing.length === 0) return;
    if (!isInstalled("apt-get")) throw new Error(`The lab needs ${missing.join(", ")}. Install them and try again.`);
    await withProgress(`installing ${missing.join(", ")}`, async () => {
      // One unreachable third-party source fails the update; the install reports it if that mattered.
      await run(["apt-get", "update"]).catch(() => undefined);
      await run(["apt-get", "install", "--yes", "--no-install-recommends", "-oDPkg::Lock::Timeout=120", ...missing], {
        env: { DEBIAN_FRONTEND: "noninteractive" },
      });
    });
  });
}
