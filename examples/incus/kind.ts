// The `bulkhead` command's half. package.json names this file.
import * as fs from "node:fs/promises";
import type { HostKind, Remote } from "bulkhead";
import { exec, type ExecOptions } from "./exec";

export interface IncusAccess {
  kind: "incus";
  instance: string;
}

const RECEIVE = `set -e; umask 077; mkdir -p -- "\${1%/*}"; trap 'rm -f -- "$1.part"' EXIT
cat >"$1.part"; [[ $(stat -c %s -- "$1.part") == "$2" ]]; mv -- "$1.part" "$1"`;

function connect({ instance }: IncusAccess): Remote {
  const closing = new AbortController();
  const { signal } = closing;

  async function copy(path: string, argv: string[], options: ExecOptions): Promise<void> {
    const { exitCode, stderr } = await exec(instance, argv, { ...options, signal });
    if (exitCode !== 0) throw new Error(`Could not copy ${path} on ${instance}: ${stderr}`);
  }

  return {
    run(script, settings = {}) {
      const variables = Object.entries(settings).map(([name, value]) => `${name}=${value}`);
      return exec(instance, ["env", ...variables, "bash", "--norc", "-c", script], { signal });
    },

    async download(path, localFile) {
      await fs.rm(localFile, { force: true });
      const file = await fs.open(localFile, "wx", 0o600);
      await copy(path, ["cat", "--", path], { stdout: file.fd }).finally(() => file.close());
    },

    async upload(path, localFile) {
      const { size } = await fs.stat(localFile);
      const file = await fs.open(localFile);
      const argv = ["bash", "--norc", "-c", RECEIVE, "receive", path, String(size)];
      await copy(path, argv, { stdin: file.fd }).finally(() => file.close());
    },

    close: async () => closing.abort(),
  };
}

const incusKind: HostKind<IncusAccess> = { connect };
export default incusKind;
