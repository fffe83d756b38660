import execa from "execa";
import fs from "node:fs";
import path from "node:path";
import { execOnGuest } from "../vm/agent";
import { hostDir, isGuest, requireRecord } from "./record";

export interface ExecResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}

/** The arguments that point runc at a container host's state. */
export function runcRoot(name: string): string[] {
  requireRecord(name);
  return ["--root", path.join(hostDir(name), "runc")];
}

/** The arguments of runc that run a command on a container host as root. */
export function execArguments(name: string, argv: string[], { tty = false } = {}): string[] {
  // Under cgroup v2, a process in the host's top cgroup would stop systemd from handing controllers down.
  const cgroup = fs.existsSync("/sys/fs/cgroup/cgroup.controllers") ? ["--cgroup=init.scope"] : [];
  return [...runcRoot(name), "exec", ...cgroup, ...(tty ? ["--tty"] : []), "host", ...argv];
}

function withoutFinalNewline(output: Buffer): string {
  return output.toString().replace(/\r?\n$/, "");
}

/** Runs a command on a host as root, with no need of its network or sshd. A host that is off gives exit code 255. */
export async function execOnHost(
  name: string,
  argv: string[],
  { input = "" }: { input?: string | Buffer } = {},
): Promise<ExecResult> {
  if (isGuest(requireRecord(name))) {
    const { exitCode, stdout, stderr } = await execOnGuest(name, argv, Buffer.from(input));
    return { exitCode, stdout: withoutFinalNewline(stdout), stderr: withoutFinalNewline(stderr) };
  }
  const { exitCode, stdout, stderr } = await execa("runc", execArguments(name, argv), { input, reject: false });
  return { exitCode: exitCode ?? 255, stdout, stderr };
}
