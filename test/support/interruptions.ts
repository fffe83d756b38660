// Ways to break into a running `up`, which is what `cluster.tryUp()` gives.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { powerOff, powerOn } from "../../lab";

function descendantsOf(pid): number[] {
  const read = (task) => fs.readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" ").filter(Boolean);
  try {
    return fs
      .readdirSync(`/proc/${pid}/task`)
      .flatMap(read)
      .flatMap((child) => [Number(child), ...descendantsOf(child)]);
  } catch {
    return [];
  }
}

export const hasEnded = (up) => up.exitCode !== null || up.signalCode !== null;

/** Kills Pulumi and its plugins, then releases the stack's lock as the runbook says. */
export async function killPulumi(cluster, up) {
  // The id of a process that has ended may be another's by now.
  for (const pid of hasEnded(up) ? [] : [up.pid, ...descendantsOf(up.pid)]) {
    try {
      process.kill(pid, "SIGKILL");
    } catch (error: any) {
      if (error.code !== "ESRCH") throw error;
    }
  }
  await up;
  await cluster.stack.run(["cancel", "--yes"]);
}

/** Once: Pulumi lets the running steps end, and starts no more. */
export async function pressCtrlC(up) {
  up.kill("SIGINT");
  await up;
}

export async function cutConnection(cluster, host) {
  await cluster.tryOn(host, "kill -KILL $(pidof sshd-session)");
}

/** The host is back, and takes logins, when this returns. */
export async function cutPower(cluster, host) {
  await powerOff(cluster.name(host));
  await powerOn(cluster.name(host));
}

/** Waits until the host runs a step whose script holds the text. Gives false if the `up` ends first. */
export async function untilStepRuns(cluster, up, host, text) {
  while (!hasEnded(up)) {
    if ((await cluster.tryOn(host, `grep -qF '${text}' /run/bulkhead/step.sh`)).exitCode === 0) return true;
    await sleep(100);
  }
  return false;
}
