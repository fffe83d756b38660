// How a move's edit reaches the cluster: at once, or after a fault, or not at all.
import { setTimeout as sleep } from "node:timers/promises";
import { brief, eventually } from "../cluster";
import { cutConnection, cutPower, hasEnded, killPulumi, pressCtrlC } from "../interruptions";
import { filesWithCredentials, learnEnrolmentKeys } from "./credentials";
import type { Walk } from "./walk";

export const faults = {
  "Pulumi killed": (cluster, command) => killPulumi(cluster, command),
  "Ctrl-C": (_cluster, command) => pressCtrlC(command),
  "connection cut": (cluster, _command, host) => cutConnection(cluster, host),
  "power cut": (cluster, _command, host) => cutPower(cluster, host),
};

/** Only these edits can be past taking back. The key comes first, then the reason, then the way forward. */
const refusal = /\b(nodes|kubernetesVersion|encryptionKey): .+[.;] \S.+/;

/** Waits for a step on any of the hosts. Gives nothing if the command ends first. */
async function busyHost(walk: Walk, command, hosts: string[]) {
  for (; !hasEnded(command); await sleep(400)) {
    for (const host of hosts) {
      if ((await walk.cluster.tryOn(host, "test -f /run/bulkhead/step.sh")).exitCode === 0) return host;
    }
  }
}

/** Interrupts the step that runs up to `seconds` after the command's first one began, and waits for the command to end. */
export async function disturb(walk: Walk, command, seconds: number, choice = Object.keys(faults)) {
  const { dice, cluster } = walk;
  const [fault, delay, hosts] = [dice.pick(choice), dice.below(seconds * 1000), dice.shuffle([...walk.running])];
  await busyHost(walk, command, hosts);
  for (const due = Date.now() + delay; !hasEnded(command) && Date.now() < due;) await sleep(50);
  const host = await busyHost(walk, command, hosts);
  if (host) {
    const step = await cluster.tryOn(host, "tail -n 1 /run/bulkhead/step.sh");
    walk.note(`  ${fault} after ${delay} ms, while ${host} runs the step that ends in \`${step.stdout}\``);
    await faults[fault](cluster, command, host);
  }
  const { exitCode, all } = await command;
  if (!host && exitCode !== 0) throw new Error(`It failed before any fault:\n${brief(all)}`);
  if (!host) walk.note(`  ${fault} after ${delay} ms came too late`);

  // A step that outlives the fault holds its payload by right, on tmpfs.
  await learnEnrolmentKeys(walk);
  await eventually(async () => {
    expect((await filesWithCredentials(walk)).filter((file) => !file.includes(":/run/bulkhead/"))).toEqual([]);
  }, 60);
}

/** Gives false, with the edit back in place, if the preview refuses. */
async function goBack(walk: Walk, previous) {
  const { cluster } = walk;
  const edited = cluster.config;
  cluster.config = previous;
  const { exitCode, all } = await cluster.pulumi(["preview"]);
  if (exitCode === 0) {
    walk.note("  going back");
    // Whoever takes back `lost` has found the machine alive after all.
    for (const host of walk.nodes.filter((host) => !walk.running.has(host))) await walk.switchOn(host);
    return true;
  }
  const words = refusal.exec(brief(all));
  if (!words) throw new Error(`Going back fails at preview, with no way forward:\n${brief(all)}`);
  walk.note(`  going back is refused: ${words[0]}`);
  cluster.config = edited;
  return false;
}

/**
 * Makes the edit and converges. Half the time a first `up` is disturbed, and half of those edits are then taken back.
 * `seconds` is about how long the steps take. Gives whether the edit stands.
 */
export async function change(walk: Walk, seconds: number, edit: (config) => unknown, { revertible = true } = {}) {
  const { cluster, dice } = walk;
  const [disturbed, reverted] = [dice.toss(), dice.toss() && revertible];
  const previous = structuredClone(cluster.config);
  walk.dropLost();
  await edit(cluster.config);
  let stands = true;
  if (disturbed) {
    await disturb(walk, cluster.tryUp(), seconds);
    // What is written halfway through a change must last too. The API may well be down.
    await walk.writeSecret(`amid-move-${walk.move}`, 3000).catch(() => walk.note("  the API takes no write just now"));
    stands = !(reverted && (await goBack(walk, previous)));
  }
  await cluster.up();
  return stands;
}
