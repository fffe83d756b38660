import readline from "node:readline";
import { PassThrough, type Readable, type Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import type { Client, ClientChannel } from "ssh2";

export interface Ended {
  exitCode: number;
  stderr: string;
}

/** A command that fails is a result. One that loses its connection, or its input, rejects. */
export async function execute(
  client: Client,
  host: string,
  command: string,
  input: Readable,
  output: Writable,
  onErrorLine?: (line: string) => void,
): Promise<Ended> {
  const channel = await promisify<string, ClientChannel>(client.exec.bind(client))(command);
  const exited = new Promise<unknown>((resolve) => channel.once("close", resolve));
  const inputFailed = new Promise<never>((_, reject) => input.once("error", reject));
  input.pipe(channel);
  const errors = channel.stderr.pipe(new PassThrough());
  if (onErrorLine) readline.createInterface(channel.stderr).on("line", onErrorLine);
  const [exitCode, stderr] = await Promise.race([
    Promise.all([exited, text(errors), pipeline(channel.pipe(new PassThrough()), output)]),
    inputFailed,
  ]).finally(() => input.destroy());
  if (typeof exitCode !== "number") throw new Error(`The command on ${host} was cut off before it ended.`);
  return { exitCode, stderr };
}

export async function capture(
  client: Client,
  host: string,
  command: string,
  input: Readable,
  onErrorLine?: (line: string) => void,
): Promise<Ended & { stdout: string }> {
  const output = new PassThrough();
  const [ended, stdout] = await Promise.all([execute(client, host, command, input, output, onErrorLine), text(output)]);
  return { ...ended, stdout };
}
