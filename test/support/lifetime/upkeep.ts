// The runbook's other tasks.
import path from "node:path";
import { eventually } from "../cluster";
import { servedCertificate, stateOf } from "../inspect";
import { ageCertificates } from "../renewal";
import { loseControlPlanes, restore } from "../restore";
import { faults, change, disturb } from "./change";
import { expectWiped } from "./checks";
import { filesWithCredentials } from "./credentials";
import { type Task, versions, type Walk } from "./walk";

async function mustRun({ cluster }: Walk, ...args: string[]) {
  const { exitCode, all } = await cluster.bulkhead(...args);
  if (exitCode !== 0) throw new Error(`bulkhead ${args.join(" ")} failed:\n${all}`);
}

/** Expects `read` to give something new for every node, if the work says that its edit stands. */
async function expectChanged({ nodes }: Walk, read: (host: string) => Promise<string>, work: () => Promise<boolean>) {
  const before = await eventually(() => Promise.all(nodes.map(read)));
  if (!(await work())) return;
  const after = await eventually(() => Promise.all(nodes.map(read)));
  expect(nodes.filter((_, index) => after[index] === before[index])).toEqual([]);
}

export const upgrade: Task = {
  name: `upgrade to ${versions.last}`,
  isSpent: ({ cluster }) => cluster.config.kubernetesVersion === versions.last,
  play: (walk) => change(walk, 70, (config) => (config.kubernetesVersion = versions.last)),
};

export const reboot: Task = {
  name: "reboot",
  play: (walk) =>
    expectChanged(
      walk,
      (host) => walk.cluster.on(host, "cat /proc/sys/kernel/random/boot_id"),
      () => change(walk, 40, (config) => (config.reboot = `move ${walk.move}`)),
    ),
};

export const renew: Task = {
  name: "renew the certificates",
  play: (walk) =>
    expectChanged(
      walk,
      async (host) => (await servedCertificate(walk.cluster.node(host).address, 10250)).fingerprint256,
      () => change(walk, 25, () => ageCertificates(walk.cluster), { revertible: false }),
    ),
};

export const rotateKey: Task = {
  name: "rotate the key for Secrets",
  play: (walk) => change(walk, 30, (config) => (config.encryptionKey = (config.encryptionKey ?? 1) + 1)),
};

export const repair: Task = {
  name: "repair, with a stray Node",
  async play(walk) {
    await walk.cluster.apply({ apiVersion: "v1", kind: "Node", metadata: { name: "stray" } });
    if (await change(walk, 15, (config) => (config.repair = `move ${walk.move}`))) return;
    // A repair that was taken back promises nothing.
    await eventually(() => walk.cluster.kubectl("delete", "node", "stray", "--ignore-not-found"));
  },
};

export const backUp: Task = {
  name: "back up",
  async play(walk) {
    const file = path.join(walk.cluster.stack.dir, "backup.tgz");
    await mustRun(walk, "backup", file, "--force");
    walk.backup = { file, secrets: [...walk.secrets] };
  },
};

export const restoreBackup: Task = {
  name: "lose every control plane and restore",
  needs: (walk) => !walk.backup && backUp,
  async play(walk) {
    const { cluster, dice } = walk;
    const { file, secrets } = walk.backup!;
    walk.dropLost();
    for (const host of walk.controlPlanes) walk.running.delete(host);
    await loseControlPlanes(cluster, [walk.newName("cp")]);
    // A terminal would send Ctrl-C to the command's Pulumi as well, and a signal to the command alone does not.
    const choice = Object.keys(faults).filter((fault) => fault !== "Ctrl-C");
    if (dice.toss()) await disturb(walk, cluster.bulkhead("restore", file, "--yes"), 45, choice);
    await restore(cluster, file);
    walk.undone.push(...walk.secrets.filter((name) => !secrets.includes(name)));
    walk.secrets = [...secrets];
  },
};

export const breakGlass: Task = {
  name: "get locked out and break the glass",
  async play(walk) {
    const { cluster } = walk;
    const file = path.join(cluster.stack.dir, `break-glass-${Date.now()}`);
    await cluster.kubectl("delete", "clusterrolebinding", "bulkhead:admins", "--wait=false");
    await eventually(() => expect(cluster.kubectl("get", "nodes")).rejects.toThrow("Forbidden"), 30);
    await mustRun(walk, "break-glass", "--output", file);
    await cluster.kubectl("--kubeconfig", file, "get", "nodes");
    await mustRun(walk, "break-glass", "--revive-kubeconfig");
  },
};

/** Ends the walk. Half the time a worker is dead by then. */
export const destroy: Task = {
  name: "destroy",
  async play(walk) {
    const { cluster, dice } = walk;
    if (dice.toss()) {
      walk.note("  a worker is dead");
      await walk.lose(dice.pick(walk.workers));
      await cluster.up();
    }
    const { exitCode, all } = await cluster.pulumi(["destroy", "--yes", "--skip-preview"]);
    if (exitCode !== 0) throw new Error(`pulumi destroy failed:\n${all}`);
    expect((await stateOf(cluster)) ?? []).toEqual([]);
    expect(await filesWithCredentials(walk)).toEqual([]);
    for (const host of walk.running) await expectWiped(walk, host);
  },
};
