import { constants } from "node:os";
import readline from "node:readline";
import type { Client, ClientChannel, ExecOptions } from "ssh2";
import type { Context } from "../framework";
import { withConnection } from "./dial";
import type { CommandInputs } from "./inputs";

export interface Streams {
  stdout: string;
  stderr: string;
}

const longestLoggedLine = 64 * 1024;

/** As with the official provider, cancelling does not stop a command, and a failure shows all of it and its output. */
export function runCommand(command: string, inputs: CommandInputs, last: Streams, context: Context): Promise<Streams> {
  return withConnection(inputs.connection, context, async (client) => {
    const channel = await start(client, command, inputs.addPreviousOutputInEnv ? environmentOf(last) : {}, context);
    const chunks = { stdout: [] as Buffer[], stderr: [] as Buffer[], both: [] as Buffer[] };
    let wouldHang = false;
    for (const name of ["stdout", "stderr"] as const) {
      const stream = name === "stdout" ? channel : channel.stderr;
      stream.on("data", (chunk: Buffer) => {
        chunks[name].push(chunk);
        chunks.both.push(chunk);
      });
      if (inputs.logging === name || inputs.logging === "stdoutAndStderr") {
        readline.createInterface(stream).on("line", (line) => {
          if (Buffer.byteLength(line) < longestLoggedLine) context.log.status(line);
          else wouldHang = true;
        });
      }
    }
    channel.end(inputs.stdin ?? "");

    const failure = await failureOf(channel);
    if (wouldHang) throw new Error("The command logged a line over 64 KiB, on which the official provider hangs.");
    const text = (name: keyof typeof chunks): string => Buffer.concat(chunks[name]).toString();
    if (failure) throw new Error(`${failure}: running ${JSON.stringify(command)}:\n${text("both")}`);
    return { stdout: text("stdout").replace(/\n$/, ""), stderr: text("stderr").replace(/\n$/, "") };
  });
}

function environmentOf({ stdout, stderr }: Streams): Record<string, string> {
  return { ...(stdout && { PULUMI_COMMAND_STDOUT: stdout }), ...(stderr && { PULUMI_COMMAND_STDERR: stderr }) };
}

/** A server that refuses the variables costs a warning, and the command runs without them. */
async function start(
  client: Client,
  command: string,
  env: Record<string, string>,
  { log }: Context,
): Promise<ClientChannel> {
  const exec = (options: ExecOptions): Promise<ClientChannel> =>
    new Promise((resolve, reject) => {
      client.exec(command, options, (error, channel) => (error ? reject(error) : resolve(channel)));
    });
  if (Object.keys(env).length === 0) return exec({});
  return exec({ env }).catch((error: Error) => {
    if (error.message !== "Unable to set environment") throw error;
    for (const name of Object.keys(env)) log.warn(`Unable to set '${name}'. The SSH server's AcceptEnv must allow it.`);
    return exec({});
  });
}

/** In the words of Go's SSH client. */
async function failureOf(channel: ClientChannel): Promise<string | undefined> {
  const stderrRead = new Promise((resolve) => channel.stderr.once("end", resolve));
  const [code, signal] = await new Promise<[number | null | undefined, string | undefined]>((resolve) => {
    channel.once("close", (code?: number | null, signal?: string) => resolve([code, signal]));
  });
  await stderrRead;
  if (signal) {
    const status = 128 + (constants.signals[signal as NodeJS.Signals] ?? 0);
    return `Process exited with status ${status} from signal ${signal.replace(/^SIG/, "")}`;
  }
  if (typeof code !== "number") return "wait: remote command exited without exit status or exit signal";
  return code === 0 ? undefined : `Process exited with status ${code}`;
}
