import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { portName, portPrefix } from "../network";
import { labFile } from "../paths";
import { lockFile } from "../setup/lock";
import { run } from "../setup/run";
import { guestSupervisor } from "../vm/guest";
import { isProvisioned } from "../vm/seed";
import { execOnHost } from "./exec";
import { type ContainerRecord, findRecord, hostDir, type HostRecord, isGuest } from "./record";
import { cgroupPrefix, runtimeSpec } from "./spec";

const containerBoot = { timeoutMs: 120_000, pollMs: 150 };
const guestBoot = { timeoutMs: 900_000, pollMs: 2000 };

/** The supervisor holds this lock for as long as it lives, so getting it proves that the host is off. */
function lockIfOff(name: string): Promise<number | undefined> {
  return lockFile(path.join(hostDir(name), "power.lock"), { wait: false });
}

async function isOn(name: string): Promise<boolean> {
  const lock = await lockIfOff(name);
  if (lock !== undefined) fs.closeSync(lock);
  return lock === undefined;
}

async function release(cgroup: string, port: string): Promise<void> {
  await run(["bash", labFile("hosts/release.sh"), cgroup, port]);
}

function containerSupervisor(host: ContainerRecord): string[] {
  const cwd = hostDir(host.name);
  fs.writeFileSync(path.join(cwd, "config.json"), JSON.stringify(runtimeSpec(host)));
  // Relative, since mount options have no room for a comma or colon in the checkout's path.
  const layers = host.system.layers.map((layer) => path.relative(cwd, layer)).join(":");
  return ["unshare", "--mount", "bash", labFile("hosts/supervise.sh"), layers];
}

async function startSupervisor(host: HostRecord, lock: number): Promise<void> {
  const cwd = hostDir(host.name);
  const cgroup = cgroupPrefix + host.name;
  await release(cgroup, portName(host.address));
  fs.rmSync(path.join(cwd, "supervisor.pid"), { force: true });

  const [program, ...args] = isGuest(host) ? await guestSupervisor(host, cgroup) : containerSupervisor(host);
  const log = fs.openSync(path.join(cwd, "console.log"), "w");
  const supervisor = spawn(program!, args, {
    cwd,
    env: { PATH: process.env.PATH },
    detached: true,
    stdio: [lock, log, log],
  });
  fs.closeSync(log);
  supervisor.unref();
  await once(supervisor, "spawn");
}

/** Asks systemd, since sshd penalises an address that connects without logging in. */
async function takesLogins(host: HostRecord): Promise<boolean> {
  if (isGuest(host) && !(await isProvisioned(host.name))) return false;
  const units = ["systemd-user-sessions.service", "ssh.service", "ssh.socket"];
  const [sessions, ...ssh] = (await execOnHost(host.name, ["systemctl", "is-active", ...units])).stdout.split("\n");
  // Ubuntu starts sshd at the first connection.
  return sessions === "active" && ssh.includes("active");
}

export async function waitForSshd(host: HostRecord): Promise<void> {
  const { name } = host;
  const { timeoutMs, pollMs } = isGuest(host) ? guestBoot : containerBoot;
  const deadline = Date.now() + timeoutMs;
  while (!(await takesLogins(host))) {
    if (Date.now() > deadline || !(await isOn(name))) {
      const log = fs.readFileSync(path.join(hostDir(name), "console.log"), "utf8");
      throw new Error(`Lab host ${name} did not start its sshd.\n${log}`.trim());
    }
    await sleep(pollMs);
  }
}

/** Boots a host unless it is on. Waits until a container takes logins, but not for a guest, which may need minutes. */
export async function switchOn(host: HostRecord): Promise<void> {
  const lock = await lockIfOff(host.name);
  if (lock !== undefined) await startSupervisor(host, lock).finally(() => fs.closeSync(lock));
  if (!isGuest(host)) await waitForSshd(host);
}

function killSupervisor(name: string): void {
  try {
    const pid = Number(fs.readFileSync(path.join(hostDir(name), "supervisor.pid"), "utf8"));
    if (pid > 1) process.kill(-pid, "SIGKILL");
  } catch (error) {
    // It has only just started, or has just ended.
    if (!["ENOENT", "ESRCH"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}

/** A power cut: nothing on the host gets to run another instruction. */
export async function switchOff(name: string): Promise<void> {
  if (!fs.existsSync(hostDir(name))) return;
  while (await isOn(name)) {
    killSupervisor(name);
    await sleep(20);
  }
  const host = findRecord(name);
  await release(cgroupPrefix + name, host ? portName(host.address) : "");
}

/** Also ends hosts whose folders were deleted while they ran. */
export function releaseAll(): Promise<void> {
  return release(`${cgroupPrefix}*`, `${portPrefix}*`);
}
