// Pulumi serialises these functions into state, so they use no library.
import type { Role } from "../../plan/inventory";
import type { Review } from "../../plan/ledger";
import type { Listing } from "../../plan/listing";
import type { Problem } from "../../plan/problems";
import * as removals from "../../plan/removals";
import * as turns from "./turns";

// Pulumi must capture each function. Given its module, under node_modules, it would store a path that is not exported.
const { earlyLeaveProblems, massRemovalProblems } = removals;
const { takeTurn } = turns;

export interface PoolRequest {
  name: string;
  role: Role;
  count: number;
  zones: string[];
  /** A record from 0.1.0 has none, and neither have its machines. */
  hardware?: turns.Hardware;
}

export interface FleetRequest extends removals.Protection {
  /** What can never change, by config key. */
  fixed: Record<string, string>;
  pools: PoolRequest[];
  replace: string[];
  lost: string[];
  /** How many addresses the subnet has for machines. */
  slots: number;
  /** How many of the lowest are left to internal balancers, to which Azure gives the lowest that is free. */
  sparedSlots?: number;
  restoredFrom: string;
  /** How many keys each managed account has. Missing where they come from an output. */
  keyCounts?: Record<string, number>;
  /** For `bulkhead report`. */
  settings?: Listing;
  /** The machines of the last `up` that finished, if one has. It is not kept, or each `up` would change the record. */
  finished?: string[];
}

export interface Machine {
  name: string;
  pool: string;
  role: Role;
  /** Which of the subnet's addresses it has. */
  slot: number;
  /** Empty for none. */
  zone: string;
  lost: boolean;
  hardware?: turns.Hardware;
  /** The workers that go when this one has joined. */
  succeeds?: string[];
}

export interface Fleet {
  declared: FleetRequest;
  /** Oldest first. */
  machines: Machine[];
  /** The last number that each pool gave out. It outlives the pool. */
  numbers: Record<string, number>;
  lastSlot: number;
}

const isControlPlane = (machine: Machine): boolean => machine.role === "control-plane" && !machine.lost;

function requestProblems(old: Fleet, declared: FleetRequest): Problem[] {
  const problems: Problem[] = [];
  for (const [key, was] of Object.entries(old.declared.fixed)) {
    if (declared.fixed[key] === was) continue;
    const message =
      `Fixed for the cluster's life, and it was built with ${was || "none"}. ` +
      "Put that back, or build a second stack and move the workloads. If it holds nothing yet, destroy it first.";
    problems.push({ key, message });
  }
  for (const pool of declared.pools) {
    const other = old.machines.find((machine) => machine.pool === pool.name && machine.role !== pool.role);
    const message = `${other?.name} is a ${other?.role}. Add a pool with another name, and remove this one.`;
    if (other) problems.push({ key: `azure.pools.${pool.name}.role`, message });
  }
  for (const [account, count] of Object.entries(old.declared.keyCounts ?? {})) {
    const message = "Its keys would stay, as Azure runs nothing on a delete. Set it to [] in one `up`, then remove it.";
    const dropped = count > 0 && declared.keyCounts && !Object.keys(declared.keyCounts).includes(account);
    if (dropped) problems.push({ key: `authorizedKeys.${account}`, message });
  }
  const numbers = new Map(Object.entries(old.numbers));
  for (const list of ["replace", "lost"] as const) {
    for (const name of declared[list]) {
      const parts = /^(.+)-([1-9]\d*)$/.exec(name);
      if (parts && Number(parts[2]) <= (numbers.get(parts[1] ?? "") ?? 0)) continue;
      problems.push({ key: `azure.${list}`, message: `This stack never had a machine ${name}. Correct or remove it.` });
    }
  }
  return problems;
}

/** Until an `up` has finished, Azure may have turned the pool's hardware down, so machines follow their pool. */
function withHardware(machines: Machine[], declared: FleetRequest): Machine[] {
  return machines.map((machine) => {
    const wanted = declared.pools.find((pool) => pool.name === machine.pool)?.hardware;
    return wanted && !(declared.finished && machine.hardware) ? { ...machine, hardware: wanted } : machine;
  });
}

function turnOf(machines: Machine[], declared: FleetRequest): { leaving: Machine[]; waiting: Machine[] } {
  const listed = [...declared.lost, ...declared.replace];
  const members = machines.filter((machine) => !machine.lost && !listed.includes(machine.name));
  const isCalm = machines.filter(isControlPlane).every((machine) => members.includes(machine));
  return takeTurn(members, declared.pools, { finished: declared.finished ?? [], isCalm });
}

/** A lost machine keeps its place for as long as it is listed. Neither it nor one that waits counts towards its pool. */
function survivorsOf(machines: Machine[], declared: FleetRequest, waiting: Machine[]): Machine[] {
  const room = new Map(declared.pools.map((pool) => [pool.name, pool.count]));
  return machines.flatMap((machine) => {
    if (declared.lost.includes(machine.name)) return { ...machine, lost: true };
    if (waiting.includes(machine)) return machine;
    const left = room.get(machine.pool) ?? 0;
    if (machine.lost || declared.replace.includes(machine.name) || left === 0) return [];
    room.set(machine.pool, left - 1);
    return machine;
  });
}

function emptiestZone(pool: PoolRequest, members: Machine[]): string {
  const load = (zone: string): number => members.filter((machine) => machine.zone === zone).length;
  return [...pool.zones].sort((a, b) => load(a) - load(b))[0] ?? "";
}

/** Goes round the subnet, because a machine that has left may keep its address until some later `up` gets to the end. */
function nextSlot(last: number, { slots, sparedSlots = 0 }: FleetRequest, taken: Set<number>): number | undefined {
  for (let step = 1; step <= slots; step++) {
    const slot = (last + step) % slots;
    if (slot >= sparedSlots && !taken.has(slot)) return slot;
  }
  return undefined;
}

/** Turns pools into machines. Those that stay keep their name, address and zone, and no name is given out twice. */
export function reviewFleet(previous: Fleet | undefined, request: FleetRequest): Review<Fleet> {
  const { finished = [], ...declared } = request;
  const old = previous ?? { declared, machines: [], numbers: {}, lastSlot: -1 };
  const problems = requestProblems(old, declared);
  const standing = withHardware(old.machines, request);
  const { leaving, waiting } = turnOf(standing, request);
  const machines = survivorsOf(
    standing.filter((machine) => !leaving.includes(machine)),
    declared,
    waiting,
  );
  const restoring = declared.restoredFrom !== "" && declared.restoredFrom !== old.declared.restoredFrom;
  const allLost = old.machines.filter(isControlPlane).every((machine) => declared.lost.includes(machine.name));
  if (previous && !machines.some(isControlPlane) && !(restoring && allLost)) {
    const message =
      "This would replace every control plane. Add a second control-plane pool in one `up` and remove the first in " +
      "the next; if they are all gone, list them in azure.lost and use `bulkhead restore`.";
    problems.push({ key: "azure.pools", message });
  }
  // The cluster's ledger refuses these too, but by then this record would have let the machines go for good.
  const allowed = declared.allowWorkerRemoval;
  problems.push(...earlyLeaveProblems(machines, allowed));
  if (old.declared.protect || declared.protect) {
    problems.push(...massRemovalProblems(old.machines, machines, { allowed, isRestore: restoring }));
  }

  const numbers = new Map(Object.entries(old.numbers));
  const taken = new Set(old.machines.map((machine) => machine.slot));
  let lastSlot = old.lastSlot;
  for (const pool of declared.pools) {
    const members = machines.filter(
      (machine) => machine.pool === pool.name && !machine.lost && !waiting.includes(machine),
    );
    const outdated = leaving.filter((machine) => machine.pool === pool.name && machine.role === "worker");
    // A machine that Azure never built follows its pool to another zone. `reviewMachine` stops one that it did.
    for (const [index, machine] of members.entries()) {
      if (pool.zones.includes(machine.zone)) continue;
      members[index] = machines[machines.indexOf(machine)] = { ...machine, zone: emptiestZone(pool, members) };
    }
    while (members.length < pool.count) {
      const slot = nextSlot(lastSlot, declared, taken);
      if (slot === undefined) {
        const message = `nodeSubnet has ${declared.slots - (declared.sparedSlots ?? 0)} addresses for machines, and those that leave keep theirs until the end of an \`up\`. Ask for fewer.`;
        problems.push({ key: `azure.pools.${pool.name}.count`, message });
        break;
      }
      const number = (numbers.get(pool.name) ?? 0) + 1;
      const former = outdated.shift();
      // Its pods' disks lie in the former's zone.
      const zone = former && pool.zones.includes(former.zone) ? former.zone : emptiestZone(pool, members);
      const machine: Machine = {
        name: `${pool.name}-${number}`,
        pool: pool.name,
        role: pool.role,
        slot,
        zone,
        lost: false,
      };
      if (pool.hardware) machine.hardware = pool.hardware;
      if (former) machine.succeeds = [former.name, ...(finished.includes(former.name) ? [] : (former.succeeds ?? []))];
      numbers.set(pool.name, number);
      taken.add(slot);
      lastSlot = slot;
      members.push(machine);
      machines.push(machine);
    }
  }
  return { record: { declared, machines, numbers: Object.fromEntries(numbers), lastSlot }, problems };
}

export interface MachineShape {
  machine: Machine;
  /** The zones that its pool allows. */
  zones: string[];
  hardware: turns.Hardware;
  /** That of a VM whose record names none. */
  defaultImage: string;
}

/** Holds a pool's settings against a VM that exists, so a size that Azure turned down binds nobody. */
export function reviewMachine(
  old: { declared: MachineShape; zone: string } | undefined,
  declared: MachineShape,
): Review<{ declared: MachineShape; zone: string }> {
  const machine = declared.machine;
  if (!old) return { record: { declared, zone: machine.zone }, problems: [] };
  const built = Object.entries(Object.assign({ image: declared.defaultImage }, old.declared.hardware));
  const changed = built.filter((entry) => declared.hardware[entry[0] as keyof turns.Hardware] !== entry[1]);
  const zoneAllowed = old.zone === "" ? declared.zones.length === 0 : declared.zones.includes(old.zone);
  if (!zoneAllowed) changed.push(["zones", old.zone || "none"]);
  const remedy =
    machine.role === "control-plane"
      ? "Put that back, add a control-plane pool with the new value in one `up`, and remove this pool in the next."
      : "Put that back, or list the pool's machines in azure.replace: new ones join before these are drained.";
  const tooSoon = "Put that back until an `up` has finished. From then on, a new value replaces the machines in turn.";
  const problems = changed.map((entry) => ({
    key: `azure.pools.${machine.pool}.${entry[0]}`,
    message: `${machine.name} was built with ${entry[1]}, and Azure would have to stop or replace it. ${entry[0] === "zones" ? remedy : tooSoon}`,
  }));
  return { record: { declared, zone: old.zone }, problems };
}
