import type { Ledger } from "./ledger";

/**
 * Says whom each node waits for within its role. Control planes go one at a time, oldest first. Workers go at once,
 * except those that an upgrade or reboot may drain, which queue in `maxUnavailable` lanes.
 */
export function predecessors(
  { members, rollout }: Pick<Ledger, "members" | "rollout">,
  controlPlanes: string[],
  maxUnavailable: number,
): Map<string, string> {
  const waitsFor = new Map<string, string>();
  const queue = (names: string[], lanes: number): void =>
    names.slice(lanes).forEach((name, index) => waitsFor.set(name, names[index]!));
  const names = members.map((member) => member.name);
  const drained = members.filter((member) => member.since < rollout).map((member) => member.name);
  queue(
    names.filter((name) => controlPlanes.includes(name)),
    1,
  );
  queue(
    drained.filter((name) => !controlPlanes.includes(name)),
    maxUnavailable,
  );
  return waitsFor;
}

/** A control plane that came later than the others must never take their silence for an absent cluster. */
export function mayFound(name: string, members: Ledger["members"], controlPlanes: string[]): boolean {
  const candidates = members.filter((member) => controlPlanes.includes(member.name));
  return candidates.find((member) => member.name === name)?.arrival === candidates[0]?.arrival;
}
