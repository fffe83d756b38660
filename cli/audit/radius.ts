// The blast radius, from as many of the lists as could be read.
import { analyse, analyseWithin, type Reviewer } from "../blast-radius/analyse";
import { distinctBy } from "../blast-radius/collections";
import { type ApiObject, type ClusterObjects, qualified } from "../blast-radius/objects";
import { accountOf, secretsOf } from "../blast-radius/pods";
import type { BlastReport } from "../blast-radius/report";
import { workloadsOf } from "../blast-radius/workloads";
import { attempt, Gap, ifSeen, type Observed } from "./gap";
import type { Lists } from "./lists";
import { REVIEWING } from "./reviews";

/** A large cluster has tens of thousands of questions, nearly all about what nodes' own pods use. */
const MOST_REVIEWS = 2000;

export interface Radius {
  report: BlastReport;
  /** What may hide a path. */
  gaps: Gap[];
}

/** A list that could not be read is empty here. */
export const objectsIn = (lists: Lists): ClusterObjects =>
  Object.fromEntries(Object.entries(lists).map(([name, list]) => [name, ifSeen<unknown>(list) ?? []])) as never;

function objectsNamed(names: string[]): ApiObject[] {
  const objects = names
    .map((name) => name.split("/"))
    .map(([namespace, name = ""]) => ({ metadata: { namespace, name } }));
  return distinctBy(objects, qualified);
}

/** Where Secrets or accounts cannot be listed, those that pods name are taken to exist. */
function withNamedObjects(lists: Lists): ClusterObjects {
  const objects = objectsIn(lists);
  const users = [
    ...objects.pods.map(({ metadata, spec }) => ({ namespace: metadata.namespace!, spec })),
    ...workloadsOf(objects),
  ];
  return {
    ...objects,
    secrets: ifSeen(lists.secrets) ?? objectsNamed(users.flatMap(({ spec, namespace }) => secretsOf(spec, namespace))),
    serviceaccounts:
      ifSeen(lists.serviceaccounts) ?? objectsNamed(users.map(({ spec, namespace }) => accountOf(spec, namespace))),
  };
}

export async function findRadius(lists: Lists, ask: Reviewer): Promise<Observed<Radius>> {
  const needed = [lists.nodes, lists.pods, lists.clusterroles, lists.clusterrolebindings];
  const missing = needed.find((list) => list instanceof Gap);
  if (missing) return missing;
  const objects = withNamedObjects(lists);
  const gaps = Object.values(lists).filter((list) => list instanceof Gap);
  const confirmed = await attempt(REVIEWING, analyseWithin(objects, ask, MOST_REVIEWS));
  // A review only ever takes a path away, so none is hidden without them.
  return { report: ifSeen(confirmed) ?? analyse(objects), gaps };
}
