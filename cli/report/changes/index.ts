import type { Step } from "../preview";
import { markdown } from "../text";
import { type Change, changing, destructive, ordinary } from "./change";
import { describeKeys } from "./keys";
import { describeCluster, findClusters } from "./nodes";
import { describeRights } from "./rights";

export interface Changes {
  /** List items in Markdown: nodes, then keys, rights and other resources. */
  destructive: string[];
  other: string[];
}

/** Puts a preview's steps in an operator's words. A step that no topic explains is listed by its type. */
export function describeChanges(steps: Step[]): Changes {
  const clusters = findClusters(steps);
  const clusterTopics = clusters.map((cluster) => describeCluster(cluster, steps));
  const otherTopics = [describeKeys(steps, clusters), describeRights(steps)];
  const explained = new Set([...clusterTopics, ...otherTopics].flatMap((topic) => topic.explained));
  const rest = steps.filter((step) => changing(step) && !explained.has(step) && matters(step));
  // Steps run in parallel, so their order differs from one preview to the next.
  const sorted = (changes: Change[]): Change[] => changes.toSorted((a, b) => a.what.localeCompare(b.what, "en"));
  const changes = [
    ...clusterTopics.flatMap((topic) => topic.changes),
    ...otherTopics.flatMap((topic) => sorted(topic.changes)),
    ...sorted(rest.map(resourceChange)),
  ];
  return {
    destructive: lines(changes.filter((change) => change.destructive)),
    other: lines(changes.filter((change) => !change.destructive)),
  };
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
  const natural = new Intl.Collator("en", { numeric: true }).compare;
  return [...subjects].map(([what, names]) => (names.length > 0 ? what + markdown`: ${names.sort(natural)}` : what));
}
