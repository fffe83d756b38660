import execa from "execa";
import fs from "node:fs";
import path from "node:path";
import { stateDir } from "../paths";

const heldElsewhere = 75;

/**
 * Locks a file until the returned descriptor is closed. The kernel does that when a process dies, so no lock goes
 * stale. With `wait` off, a lock that someone else holds gives undefined.
 */
export async function lockFile(file: string, { wait }: { wait: boolean }): Promise<number | undefined> {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const descriptor = fs.openSync(file, "a");
  const flags = wait ? [] : ["--nonblock", `--conflict-exit-code=${heldElsewhere}`];
  try {
    await execa("flock", [...flags, "0"], { stdin: descriptor });
    return descriptor;
  } catch (error) {
    fs.closeSync(descriptor);
    if ((error as execa.ExecaError).exitCode === heldElsewhere) return undefined;
    throw error;
  }
}

/** Runs `work` while no other caller, in this process or another, holds the same name. */
export async function withLock<T>(name: string, work: () => Promise<T>): Promise<T> {
  const descriptor = await lockFile(path.join(stateDir, "locks", name), { wait: true });
  try {
    return await work();
  } finally {
    fs.closeSync(descriptor!);
  }
}
