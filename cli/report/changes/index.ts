import type { Step } from "../preview";
import { markdown, naturally } from "../text";
import { type Change, changing, destructive, ordinary } from "./change";
import { consequencesOf } from "./consequences";
import { describeKeys } from "./keys";
import { type ClusterDiff, describeCluster, findClusters, findNodes, withRetypedSteps } from "./nodes";
import { objectChanges } from "./objects";
import { describeRights } from "./rights";
import { type Edits, findEdits, settingChanges } from "./settings";

export interface Changes {
  /** What a running cluster will go through, the worst first. All of these are list items in Markdown. */
  consequences: string[];
  /** Nodes, then keys, rights and other resources. */
  destructive: string[];
  settings: string[];
  other: string[];
}

/** Puts a preview's steps in an operator's words. A step that no topic explains is listed by its type. */
export function describeChanges(all: Step[]): Changes {
  const steps = withRetypedSteps(all);
  const clusters = findClusters(steps);
  const diffs = clusters.map((cluster) => ({ cluster, nodes: findNodes(cluster, steps), edits: findEdits(cluster) }));
  const clusterTopics = diffs.map(({ cluster, nodes }) => describeCluster(cluster, nodes, steps));
  const otherTopics = [describeKeys(steps, clusters), describeRights(steps)];
  const explained = new Set([...clusterTopics, ...otherTopics].flatMap((topic) => topic.explained));
  const rest = steps.filter((step) => changing(step) && !explained.has(step) && matters(step));
  // Steps run in parallel, so their order differs from one preview to the next.
  const sorted = (changes: Change[]): Change[] => changes.toSorted((a, b) => a.what.localeCompare(b.what, "en"));
  const changes = [
    ...clusterTopics.flatMap((topic) => topic.changes),
    ...clusters.flatMap(objectChanges),
    ...otherTopics.flatMap((topic) => sorted(topic.changes)),
    ...sorted(rest.map(resourceChange)),
  ];
  const nameOf = ({ name }: ClusterDiff): string | undefined => (clusters.length > 1 ? name : undefined);
  const consequences = diffs.flatMap(({ cluster, nodes, edits }) => {
    const prefix = nameOf(cluster) === undefined ? "" : markdown`In ${cluster.name}: `;
    return consequencesOf(cluster, nodes, edits).map((line) => prefix + line);
  });
  return {
    consequences: [...refusedDestruction(steps), ...consequences],
    destructive: lines(changes.filter((change) => change.destructive)),
    settings: lines(diffs.flatMap(({ cluster, edits }) => settingsOf(cluster, edits, nameOf(cluster)))),
    other: lines(changes.filter((change) => !change.destructive)),
  };
}

/** The engine stops at the shield, so the preview has no other trace of what was to go. */
function refusedDestruction(steps: Step[]): string[] {
  const refused = steps.some(
    (step) => step.type === "bulkhead:index:Protection" && step.op === "delete" && step.wasProtected,
  );
  return refused ? ["**A protected cluster would be destroyed**, since the program no longer declares it."] : [];
}

function settingsOf({ before, settings }: ClusterDiff, edits: Edits | undefined, name?: string): Change[] {
  if (edits) return settingChanges(edits, name);
  const unrecorded = before && settings[1];
  return unrecorded ? [ordinary("Old and new values are shown once an `up` has finished and recorded them", name)] : [];
}

function matters({ isComponent, type, op }: Step): boolean {
  return !isComponent && (!type.startsWith("pulumi:providers:") || op === "replace");
}

function resourceChange({ op, type, name, after }: Step): Change {
  const isLeaf = /^tls:.*:(LocallySignedCert|CertRequest)$/.test(type) && !after?.isCaCertificate;
  if (op === "replace" && isLeaf) return ordinary("**Renew** certificates", name);
  if (op === "replace") return destructive(markdown`**Replace** ${type}`, name);
  if (op === "delete") return destructive(markdown`**Delete** ${type}`, name);
  return ordinary(op === "create" ? markdown`**Create** ${type}` : markdown`**Update** ${type}`, name);
}

function lines(changes: Change[]): string[] {
  const subjects = new Map<string, string[]>();
  for (const { what, subject } of changes)
    subjects.set(what, [...(subjects.get(what) ?? []), ...(subject === undefined ? [] : [subject])]);
  return [...subjects].map(([what, names]) => (names.length > 0 ? what + markdown`: ${names.sort(naturally)}` : what));
}
