import { type AccessState, firstState } from "../../../components/plan/access-history";
import type { Declaration } from "../../../components/plan/ledger";
import { markdown } from "../text";
import { type Change, destructive, ordinary } from "./change";

export const rotatesTrust = (before?: Declaration, after?: Declaration): boolean =>
  Boolean(before) && (after?.trust?.generation ?? 1) > (before?.trust?.generation ?? 1);

function peopleChanges(before: AccessState, after: AccessState): Change[] {
  const onlyIn = (one: AccessState, other: AccessState): [string, string][] =>
    Object.entries(one.grants ?? {}).filter(
      ([name, grant]) => other.grants?.[name] !== grant || other.people[name] !== one.people[name],
    );
  return [
    ...onlyIn(before, after).map(([name, grant]) => destructive(markdown`**Revoke** ${grant}`, name)),
    ...onlyIn(after, before).map(([name, grant]) => ordinary(markdown`**Grant** ${grant}`, name)),
  ];
}

/** Changes to who and what the cluster trusts. */
export function trustChanges(cluster: string, before?: Declaration, after?: Declaration): Change[] {
  if (!after) return [];
  const [was, next] = [before?.access ?? firstState, after.access ?? firstState];
  const oldestKey = after.trust?.oldestEncryptionKey ?? 1;
  const revokesAdmin = was.admin.enabled && (!next.admin.enabled || next.admin.generation !== was.admin.generation);
  const consequences = [
    rotatesTrust(before, after) &&
      "**Rotate** every CA and the ServiceAccount key; control planes and kubelets restart in turn, and every kubeconfig stops working",
    oldestKey > (before?.trust?.oldestEncryptionKey ?? 1) &&
      `**Destroy** the encryption keys before ${oldestKey}, and so the backups under them`,
    revokesAdmin && "**Revoke** every copy of the admin kubeconfig",
  ];
  return [
    ...consequences.flatMap((what) => (before && what ? destructive(what, cluster) : [])),
    ...peopleChanges(was, next),
  ];
}
