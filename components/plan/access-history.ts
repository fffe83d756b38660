// What a cluster's history forbids of who has access. Pulumi serialises these functions, so they use no library.
import type { Problem } from "./problems";

export interface AccessState {
  /** The incarnation of each name. */
  people: Record<string, number>;
  /** What each may do, in words, for `bulkhead report`. */
  grants?: Record<string, string>;
  admin: { enabled: boolean; generation: number };
}

/** What a record from before there was any such setting stands for. */
export const firstState: AccessState = { people: {}, admin: { enabled: true, generation: 1 } };

function adminProblems({ admin: old }: AccessState, { admin: next }: AccessState): Problem[] {
  const least = old.generation + (next.enabled && !old.enabled ? 1 : 0);
  if (next.generation >= least) return [];
  const message = `That would revive the copies of a revoked kubeconfig. Set it to ${least}.`;
  return [{ key: "adminKubeconfig.generation", message }];
}

/** `retiredBefore` and `retired` give the last incarnation of each name that has gone. */
export function reviewAccess(
  old: AccessState = firstState,
  next: AccessState = firstState,
  retiredBefore: Record<string, number> = {},
): { retired: Record<string, number>; problems: Problem[] } {
  const retired = new Map(Object.entries(retiredBefore));
  const declared = new Map(Object.entries(next.people));
  for (const [name, incarnation] of Object.entries(old.people)) {
    if (declared.get(name) !== incarnation) retired.set(name, incarnation);
  }
  const problems = adminProblems(old, next);
  for (const [name, incarnation] of declared) {
    const last = retired.get(name) ?? 0;
    if (incarnation > last) continue;
    const message = `The name ${name} is retired. To use it again without reviving its credentials, set \`incarnation: ${last + 1}\`.`;
    problems.push({ key: "access", message });
  }
  return { retired: Object.fromEntries(retired), problems };
}
