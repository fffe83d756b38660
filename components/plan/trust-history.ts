// What a cluster's history forbids of its roots of trust. Pulumi serialises these functions, so they use no library.
import type { Problem } from "./problems";

export interface TrustState {
  generation: number;
  /** Stands for all the roots of this generation. */
  roots: string;
  /** Stands for the cluster CA's key alone. */
  caKey: string;
  oldestEncryptionKey: number;
}

/** How the engine spells a string that a preview does not know yet. */
const unknown = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

const about = (key: string, message: string): Problem[] => [{ key, message }];

/** Roots that a preview does not know are new ones. */
export function swapProblems(old: TrustState, next: TrustState): Problem[] {
  if (next.generation !== old.generation || next.roots === old.roots) return [];
  return about(
    "pki",
    `Fixed for the cluster's life, unless you rotate. Put its CAs and signing key back, or set \`trust.generation: ${old.generation + 1}\`.`,
  );
}

/** `caKeys` gives the generation in which each key was first seen. */
export function reuseProblems(caKeys: Record<string, number>, next: TrustState): Problem[] {
  const first = caKeys[next.caKey] ?? next.generation;
  if (first >= next.generation) return [];
  return about(
    "ca",
    `This CA's key served generation ${first}, so rotating would revoke nothing. Give a CA with a new key, or remove \`ca\`.`,
  );
}

export function withCaKey(caKeys: Record<string, number>, next: TrustState): Record<string, number> {
  if (!next.caKey || next.caKey === unknown) return caKeys;
  return { ...caKeys, [next.caKey]: Math.min(caKeys[next.caKey] ?? next.generation, next.generation) };
}

/** Against what the control planes have begun on. */
export function revertProblems(begun: TrustState, next: TrustState): Problem[] {
  const [generation, oldest] = [begun.generation, begun.oldestEncryptionKey];
  const issued = `The control planes issue from generation ${generation}, so going back would cut members off. Put back ${generation}.`;
  const shed = `The keys before ${oldest} are gone from the control planes. Put back ${oldest}.`;
  return [
    ...(next.generation < generation ? about("trust.generation", issued) : []),
    ...(next.oldestEncryptionKey < oldest ? about("trust.oldestEncryptionKey", shed) : []),
  ];
}

interface Situation {
  /** The key that all Secrets were under when the last `up` finished. */
  encryptionKey: number;
  /** Control planes that would join, or leave without being lost. */
  changingControlPlanes: string[];
}

/** Against the last `up` that finished. */
export function stepProblems(done: TrustState, next: TrustState, situation: Situation): Problem[] {
  const { encryptionKey, changingControlPlanes } = situation;
  const skips = `The last rotation to finish was to generation ${done.generation}. Go to ${done.generation + 1} first.`;
  const changes =
    `${changingControlPlanes.join(" and ")} cannot join or leave during a rotation of trust. ` +
    "Do that in an `up` of its own; a dead control plane can be marked `lost` at any time.";
  const inUse = `Secrets are still under key ${encryptionKey}. Let an \`up\` with the new encryptionKey finish first.`;
  return [
    ...(next.generation > done.generation + 1 ? about("trust.generation", skips) : []),
    ...(next.generation > done.generation && changingControlPlanes.length > 0 ? about("nodes", changes) : []),
    ...(next.oldestEncryptionKey > encryptionKey ? about("trust.oldestEncryptionKey", inUse) : []),
  ];
}
