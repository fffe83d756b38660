// The runbook's tasks that change which nodes there are. They keep one or two workers, and up to three control planes.
import { reimage } from "../../../lab";
import { change } from "./change";
import type { Task } from "./walk";

const needsTwoWorkers = (walk) => walk.workers.length < 2 && addWorker;

export const addWorker: Task = {
  name: "add a worker",
  needs: (walk) => walk.workers.length > 1 && removeWorker,
  play: (walk) => change(walk, 10, () => walk.add("worker")),
};

export const removeWorker: Task = {
  name: "remove a worker",
  needs: needsTwoWorkers,
  play: (walk) => change(walk, 8, () => walk.cluster.drop(walk.dice.pick(walk.workers))),
};

export const swapWorker: Task = {
  name: "swap a worker",
  play: (walk) =>
    change(walk, 15, () => {
      walk.cluster.drop(walk.dice.pick(walk.workers));
      return walk.add("worker");
    }),
};

export const loseWorker: Task = {
  name: "lose a worker",
  needs: needsTwoWorkers,
  play: (walk) => change(walk, 4, () => walk.lose(walk.dice.pick(walk.workers))),
};

export const addControlPlane: Task = {
  name: "add a control plane",
  needs: (walk) => walk.controlPlanes.length > 2 && removeControlPlanes,
  play: (walk) => change(walk, 25, () => walk.add("cp")),
};

const growToThree: Task = {
  name: "grow to three control planes",
  play: (walk) => change(walk, 40, () => walk.add(...Array(3 - walk.controlPlanes.length).fill("cp"))),
};

export const removeControlPlanes: Task = {
  name: "remove all control planes but one",
  needs: (walk) => walk.controlPlanes.length < 2 && addControlPlane,
  play: (walk) => change(walk, 12, () => walk.cluster.drop(...walk.dice.shuffle(walk.controlPlanes).slice(1))),
};

export const replaceControlPlane: Task = {
  name: "replace a dead control plane",
  needs: (walk) => walk.controlPlanes.length < 3 && growToThree,
  play: (walk) =>
    change(walk, 30, async () => {
      await walk.lose(walk.dice.pick(walk.controlPlanes));
      await walk.add("cp");
    }),
};

export const rejoin: Task = {
  name: "rejoin a re-imaged host",
  async play(walk) {
    // With fewer than three, etcd would lose its quorum.
    const host = walk.dice.pick(walk.controlPlanes.length < 3 ? walk.workers : walk.nodes);
    const node = walk.cluster.node(host);
    walk.note(`  re-imaging ${host}`);
    const { hostKey } = await reimage(node.name);
    const edit = () => Object.assign(node, { hostKey, incarnation: (node.incarnation ?? 1) + 1 });
    // The old disk is gone, so there is nothing to go back to.
    await change(walk, 12, edit, { revertible: false });
  },
};
