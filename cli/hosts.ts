// Finds the way to a stack's nodes, also when no `up` has finished with them.
import type { HostAccess } from "../components/plan/inventory";
import { findTargets } from "./check/targets";
import type { Stack } from "./stack";

export interface KnownHost {
  name: string;
  access: HostAccess;
}

/** Those that the program declares now. It takes a preview. */
export async function declaredHosts(stack: Stack): Promise<KnownHost[]> {
  return (await findTargets(stack)).flatMap(({ node, known }) => (known ? { name: node, access: known.access } : []));
}
