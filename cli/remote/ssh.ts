import fs from "node:fs";
import { Readable } from "node:stream";
import type { Client } from "ssh2";
import { failureReason, type Remote, type RunResult } from "../../components/hosts/remote";
import { connect, type Connection } from "../../components/hosts/ssh/connection";
import { capture, execute } from "../../components/hosts/ssh/execute";
import type { SshAccess } from "../../components/plan/inventory";

const DOWNLOAD = 'exec cat -- "$FILE"';
const UPLOAD = `set -e; umask 077; mkdir -p -- "\${FILE%/*}"; trap 'rm -f -- "$FILE.part"' EXIT
cat >"$FILE.part"; [[ $(stat -c %s -- "$FILE.part") == "$BYTES" ]]; mv -- "$FILE.part" "$FILE"`;

/**
 * One line for `bash -s`, which leaves the rest of its input to the script. Everything in it is encoded, so neither the
 * login shell nor sudo's log sees a script or a value. The dot keeps a value's last newline.
 */
function launcher(script: string, settings: Record<string, string>): string {
  const decoded = (value: string): string => `"$(printf %s '${Buffer.from(value).toString("base64")}' | base64 -d)"`;
  const exports = Object.entries(settings).map(([name, value]) => {
    if (!/^[A-Za-z_]\w*$/.test(name)) throw new Error(`A setting cannot be named ${JSON.stringify(name)}.`);
    return `${name}=${decoded(`${value}.`)}; export ${name}="\${${name}%.}"; `;
  });
  return `${exports.join("")}exec bash --norc -c ${decoded(script)}\n`;
}

function launch(script: string, settings: Record<string, string>, rest: AsyncIterable<Buffer> | [] = []): Readable {
  const line = launcher(script, settings);
  async function* chunks(): AsyncGenerator<string | Buffer> {
    yield line;
    yield* rest;
  }
  return Readable.from(chunks());
}

export function sshRemote(access: SshAccess): Remote {
  let connection: Connection | undefined;
  const client = (): Promise<Client> => (connection ??= connect(access)).client;
  const shell = access.user === "root" ? "bash -s" : "sudo -n -H bash -s";

  function mustSucceed(action: string, result: RunResult): void {
    if (result.exitCode !== 0) throw new Error(`Could not ${action} on ${access.host}: ${failureReason(result)}`);
  }

  return {
    async run(script, settings = {}) {
      const input = launch(script, settings);
      return capture(await client(), access.host, shell, input);
    },

    async download(path, localFile) {
      const file = await fs.promises.open(localFile, "w", 0o600);
      try {
        await file.chmod(0o600);
        const input = launch(DOWNLOAD, { FILE: path });
        const ended = await execute(await client(), access.host, shell, input, file.createWriteStream());
        mustSucceed(`read ${path}`, { ...ended, stdout: "" });
      } finally {
        await file.close();
      }
    },

    async upload(path, localFile) {
      const file = await fs.promises.open(localFile);
      try {
        const settings = { FILE: path, BYTES: String((await file.stat()).size) };
        const open = await client();
        const input = launch(UPLOAD, settings, file.createReadStream());
        mustSucceed(`write ${path}`, await capture(open, access.host, shell, input));
      } finally {
        await file.close();
      }
    },

    async close() {
      const open = connection;
      connection = undefined;
      await open?.close();
    },
  };
}
