import type { Ledger, Member } from "./ledger";

/** A worker as an `up` leaves it. */
export interface WorkerMark {
  /** A digest of all that restarts its kubelet or containerd. */
  restart: string;
  /** A digest of all that runs one of its steps. */
  work: string;
}

/**
 * What is due on a worker, given the mark of the last `up` that finished. Without a mark it is either new, and has
 * nothing to disturb, or was there before the latest rollout began or its pool's kubelet settings changed.
 */
export function dueOn(
  member: Member,
  rollout: number,
  finished: WorkerMark | undefined,
  wanted: Partial<WorkerMark>,
  poolRollout: number = 0,
): { restart: boolean; work: boolean } {
  const mayBeBehind = member.since < rollout || poolRollout > 0;
  if (!finished) return { restart: mayBeBehind, work: mayBeBehind };
  return { restart: finished.restart !== wanted.restart, work: finished.work !== wanted.work };
}

/**
 * Says whom each node waits for within its role. Control planes go one at a time, oldest first. Workers go at once,
 * except those in a queue, which has `maxUnavailable` lanes.
 */
export function predecessors(
  members: Member[],
  controlPlanes: string[],
  maxUnavailable: number,
  queues: string[][],
): Map<string, string> {
  const waitsFor = new Map<string, string>();
  const queue = (names: string[], lanes: number): void =>
    names.slice(lanes).forEach((name, index) => waitsFor.set(name, names[index]!));
  const isControlPlane = (name: string): boolean => controlPlanes.includes(name);
  queue(members.map((member) => member.name).filter(isControlPlane), 1);
  for (const workers of queues) queue(workers, maxUnavailable);
  return waitsFor;
}

/** Whom each worker tries pod traffic with: the worker before it, or for the first, the oldest control plane. */
export function neighbours(members: Member[], controlPlanes: string[]): Map<string, string> {
  const names = members.map((member) => member.name);
  const workers = names.filter((name) => !controlPlanes.includes(name));
  const oldest = names.find((name) => controlPlanes.includes(name)) ?? "";
  return new Map(workers.map((name, index) => [name, workers[index - 1] ?? oldest]));
}

/** A control plane that came later than the others must never take their silence for an absent cluster. */
export function mayFound(name: string, members: Ledger["members"], controlPlanes: string[]): boolean {
  const candidates = members.filter((member) => controlPlanes.includes(member.name));
  return candidates.find((member) => member.name === name)?.arrival === candidates[0]?.arrival;
}
