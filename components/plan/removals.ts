// Pulumi serialises these functions into state, so they use no library.
import type { Role } from "./inventory";
import type { Problem } from "./problems";

export interface Protection {
  protect?: boolean;
  allowWorkerRemoval?: string[];
}

interface Node {
  name: string;
  role: Role;
  lost: boolean;
  incarnation?: number;
}

/** A name and incarnation never come back, so leave to remove them cannot serve twice. */
const workersOf = (nodes: Node[]): string[] =>
  nodes
    .filter((node) => node.role === "worker" && !node.lost)
    .map((node) => ((node.incarnation ?? 1) > 1 ? `${node.name}@${node.incarnation}` : node.name));

/** Leave that is given ahead of time would still be there on the day of an accident. */
export function earlyLeaveProblems(nodes: Node[], allowed: string[] = []): Problem[] {
  const staying = workersOf(nodes).filter((worker) => allowed.includes(worker));
  if (staying.length === 0) return [];
  const message = `Names workers that stay: ${staying.join(", ")}. List a worker only in the edit that removes it.`;
  return [{ key: "allowWorkerRemoval", message }];
}

/** A worker goes if it is dropped, marked lost or wiped. Newcomers do not make up for it, as they lack its data. */
export function massRemovalProblems(
  before: Node[],
  after: Node[],
  { allowed = [], isRestore }: { allowed?: string[]; isRestore: boolean },
): Problem[] {
  // A restore follows a disaster, and the dead are no accident of this edit.
  const dead = isRestore ? after.filter((node) => node.lost).map((node) => node.name) : [];
  const workers = workersOf(before.filter((node) => !dead.includes(node.name)));
  const staying = workersOf(after);
  const leaving = workers.filter((worker) => !staying.includes(worker));
  if (leaving.length * 2 <= workers.length || leaving.every((worker) => allowed.includes(worker))) return [];
  const message =
    `This removes ${leaving.length} of ${workers.length} workers, more than half. ` +
    `If that is meant, set \`allowWorkerRemoval: [${leaving.join(", ")}]\`.`;
  return [{ key: "protect", message }];
}
