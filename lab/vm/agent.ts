// Runs commands through qemu-guest-agent, which listens on a serial port and needs no network.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import net from "node:net";
import readline from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { hostDir } from "../hosts/record";
import { withLock } from "../setup/lock";

export const agentSocket = "agent.sock";

const replyTimeoutMs = 60_000;
/** No JSON holds this byte, so it makes the agent drop whatever an interrupted caller left half sent. */
const resetParser = Buffer.from([0xff]);

export interface GuestResult {
  exitCode: number;
  stdout: Buffer;
  stderr: Buffer;
}

interface Reply<T> {
  return: T;
  error?: { desc: string };
}

interface ExecStatus {
  exited: boolean;
  exitcode?: number;
  signal?: number;
  "out-data"?: string;
  "err-data"?: string;
  "out-truncated"?: boolean;
  "err-truncated"?: boolean;
}

/** Pings until the agent answers, and only then sends the request: one that waited in the port could run much later. */
function exchange<T>(socket: net.Socket, request: object): Promise<T> {
  const [pingId, requestId] = [randomUUID(), randomUUID()];
  const send = (message: object): boolean => socket.write(`${JSON.stringify(message)}\n`);
  const ping = (): boolean => socket.write(resetParser) && send({ execute: "guest-ping", id: pingId });
  const pinging = setInterval(ping, 2000);
  let timeout: NodeJS.Timeout;
  let sent = false;
  return new Promise<T>((resolve, reject) => {
    timeout = setTimeout(() => reject(new Error("its agent does not answer")), replyTimeoutMs);
    const off = (): void => reject(new Error("it is off"));
    const lines = readline.createInterface({ input: socket }).on("error", off);
    socket.on("error", off).on("close", off);
    lines.on("line", (line) => {
      if (line.includes(pingId) && !sent) {
        sent = true;
        clearInterval(pinging);
        send({ ...request, id: requestId });
      } else if (line.includes(requestId) && line.endsWith("}")) {
        const reply = JSON.parse(line) as Reply<T>;
        if (reply.error) reject(new Error(reply.error.desc));
        else resolve(reply.return);
      }
    });
    ping();
  }).finally(() => {
    clearInterval(pinging);
    clearTimeout(timeout);
  });
}

/** The port serves one caller at a time. */
function call<T>(name: string, execute: string, args: object): Promise<T> {
  return withLock(`agent-${name}`, async () => {
    // By way of a descriptor, since a socket's path may have only 107 bytes.
    const folder = fs.openSync(hostDir(name), "r");
    const socket = net.connect(`/proc/self/fd/${folder}/${agentSocket}`);
    try {
      return await exchange<T>(socket, { execute, arguments: args });
    } finally {
      socket.destroy();
      fs.closeSync(folder);
    }
  });
}

async function runToEnd(name: string, argv: string[], input: Buffer): Promise<ExecStatus> {
  const { pid } = await call<{ pid: number }>(name, "guest-exec", {
    path: "/usr/bin/env",
    arg: ["HOME=/root", ...argv],
    "capture-output": true,
    ...(input.length > 0 && { "input-data": input.toString("base64") }),
  });
  for (let pauseMs = 50; ; pauseMs = Math.min(2 * pauseMs, 1000)) {
    await sleep(pauseMs);
    const status = await call<ExecStatus>(name, "guest-exec-status", { pid });
    if (status["out-truncated"] || status["err-truncated"]) throw new Error("the output is more than its agent keeps");
    if (status.exited) return status;
  }
}

/** Runs a command as root. A guest that is off, or goes down meanwhile, gives exit code 255. */
export async function execOnGuest(name: string, argv: string[], input: Buffer = Buffer.alloc(0)): Promise<GuestResult> {
  try {
    const status = await runToEnd(name, argv, input);
    return {
      exitCode: status.exitcode ?? 128 + status.signal!,
      stdout: Buffer.from(status["out-data"] ?? "", "base64"),
      stderr: Buffer.from(status["err-data"] ?? "", "base64"),
    };
  } catch (error) {
    const message = `Cannot run a command on ${name}: ${(error as Error).message}.\n`;
    return { exitCode: 255, stdout: Buffer.alloc(0), stderr: Buffer.from(message) };
  }
}
