import fs from "node:fs";
import { Readable, type Writable, PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import type { ClientChannel } from "ssh2";
import { failureReason, type Remote, type RunResult } from "../../components/hosts/remote";
import { connect, type Connection } from "../../components/hosts/ssh/connection";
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

export function sshRemote(access: SshAccess): Remote {
  let connection: Connection | undefined;

  async function execute(line: string, input: Readable, output: Writable): Promise<RunResult> {
    const client = await (connection ??= connect(access)).client;
    const channel = await promisify<string, ClientChannel>(client.exec.bind(client))(
      access.user === "root" ? "bash -s" : "sudo -n -H bash -s",
    );
    const exited = new Promise<unknown>((resolve) => channel.once("close", resolve));
    const inputFailed = new Promise<never>((_, reject) => input.once("error", reject));
    channel.write(line);
    input.pipe(channel);
    const [exitCode, stderr] = await Promise.race([
      Promise.all([exited, text(channel.stderr), pipeline(channel.pipe(new PassThrough()), output)]),
      inputFailed,
    ]).finally(() => input.destroy());
    if (typeof exitCode !== "number") throw new Error(`The command on ${access.host} was cut off before it ended.`);
    return { exitCode, stdout: "", stderr };
  }

  async function capture(line: string, input: Readable): Promise<RunResult> {
    const output = new PassThrough();
    const [result, stdout] = await Promise.all([execute(line, input, output), text(output)]);
    return { ...result, stdout };
  }

  function mustSucceed(action: string, result: RunResult): void {
    if (result.exitCode !== 0) throw new Error(`Could not ${action} on ${access.host}: ${failureReason(result)}`);
  }

  return {
    run: async (script, settings = {}) => capture(launcher(script, settings), Readable.from([])),

    async download(path, localFile) {
      const file = await fs.promises.open(localFile, "w", 0o600);
      try {
        await file.chmod(0o600);
        const line = launcher(DOWNLOAD, { FILE: path });
        mustSucceed(`read ${path}`, await execute(line, Readable.from([]), file.createWriteStream()));
      } finally {
        await file.close();
      }
    },

    async upload(path, localFile) {
      const file = await fs.promises.open(localFile);
      try {
        const line = launcher(UPLOAD, { FILE: path, BYTES: String((await file.stat()).size) });
        mustSucceed(`write ${path}`, await capture(line, file.createReadStream()));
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
