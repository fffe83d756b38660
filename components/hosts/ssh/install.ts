// Runs in Pulumi's dynamic provider, not in the program.
import type { CreateResult } from "@pulumi/pulumi/dynamic";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { SshAccess } from "../../plan/inventory";
import { bundle } from "../bundle";
import { addFiles } from "../payload";
import { isStage, withoutStages } from "../runner";
import { standalone } from "./command-line";
import { connect, type Connection } from "./connection";
import { capture } from "./execute";
import type { Stored } from "./installation";
import { showStatus } from "./status-line";

const DIAL_FOR_MS = 120_000;
const SILENCE_MS = 60_000;

/** A machine that is starting refuses the connection at first, then perhaps the key. */
async function dial(access: SshAccess): Promise<Connection> {
  const deadline = Date.now() + DIAL_FOR_MS;
  for (let pause = 250; ; pause = Math.min(pause * 2, 5000)) {
    const connection = connect(access, SILENCE_MS);
    try {
      await connection.client;
      return connection;
    } catch (error) {
      await connection.close();
      if (Date.now() > deadline) throw error;
    }
    await sleep(pause);
  }
}

export async function install(stored: Stored): Promise<CreateResult> {
  const { access, script, deadlineSeconds, stdin, digest, row } = stored;
  const { client, close } = await dial(access);
  const input = Readable.from([addFiles(stdin, bundle().files)]);
  const command = standalone(script, deadlineSeconds, "installs");
  const onLine = (line: string): void => void (isStage(line) && showStatus(row, line));
  const { exitCode, stderr: printed } = await capture(await client, access.host, command, input, onLine).finally(close);
  const stderr = withoutStages(printed);
  if (exitCode !== 0) throw new Error(stderr.trim() || `The step on ${access.host} ended with status ${exitCode}.`);
  // Pulumi shows what a provider prints, and these are the survey's warnings.
  process.stderr.write(stderr);
  return { id: "bundle", outs: { digest } };
}
