// Which machines a new size, disk or image replaces in this `up`. Pulumi serialises these functions, so they use no library.
import type { Role } from "../../plan/inventory";

/** The pool's settings that a VM keeps for life, by key. */
export type Hardware = Record<"size" | "image" | "diskGb" | "diskType" | "encryptionAtHost", string>;

interface Member {
  name: string;
  pool: string;
  role: Role;
  hardware?: Hardware;
}

interface Pool {
  name: string;
  role: Role;
  count: number;
  hardware?: Hardware;
}

export function isOutdated(machine: Member, pools: Pool[]): boolean {
  const wanted = pools.find((pool) => pool.name === machine.pool)?.hardware;
  const entries = Object.entries(machine.hardware ?? {}) as [keyof Hardware, string][];
  return wanted !== undefined && entries.some((entry) => wanted[entry[0]] !== entry[1]);
}

/**
 * A control plane's turn is a whole `up`, since the others must carry the cluster through it. It comes only when the
 * last turn has finished and nothing else happens to the control planes.
 */
function controlPlanesDue(members: Member[], pools: Pool[], finished: string[], isCalm: boolean): Member[] {
  const outdated = members.filter((machine) => isOutdated(machine, pools));
  const surplus = pools.flatMap((pool) => {
    const inPool = members.filter((machine) => machine.pool === pool.name);
    return inPool.filter((machine) => outdated.includes(machine)).slice(0, Math.max(0, inPool.length - pool.count));
  });
  const unfinished = outdated.filter((machine) => !finished.includes(machine.name));
  const wanted = pools.reduce((sum, pool) => sum + (pool.role === "control-plane" ? pool.count : 0), 0);
  const mayBegin = isCalm && members.length === wanted;
  return unfinished.length > 0 ? unfinished : surplus.length > 0 ? surplus : outdated.slice(0, mayBegin ? 1 : 0);
}

/**
 * `members` are the machines that nothing else removes, and `finished` those of the last `up` that finished. Neither
 * list of the result counts towards its pool. The last control plane is `waiting` until its successor has joined.
 */
export function takeTurn<Machine extends Member>(
  members: Machine[],
  pools: Pool[],
  { finished, isCalm }: { finished: string[]; isCalm: boolean },
): { leaving: Machine[]; waiting: Machine[] } {
  const workers = members.filter((machine) => machine.role === "worker" && isOutdated(machine, pools));
  // One turn at a time, so that spare quota for one serves both.
  const workersHaveTurn = workers.length > 0 || members.some(({ name }) => !finished.includes(name));
  const controlPlanes = members.filter((machine) => machine.role === "control-plane");
  const due = controlPlanesDue(controlPlanes, pools, finished, isCalm && !workersHaveTurn) as Machine[];
  const isCarried = controlPlanes.some((machine) => !due.includes(machine) && finished.includes(machine.name));
  return isCarried ? { leaving: [...workers, ...due], waiting: [] } : { leaving: workers, waiting: due };
}
