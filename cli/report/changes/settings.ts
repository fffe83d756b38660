import { hiddenMark, type Listing, type SettingsRecord, unknownMark } from "../../../components/plan/listing";
import { markdown } from "../text";
import { type Change, ordinary, without } from "./change";
import { type ClusterDiff, isMember } from "./nodes";

export interface Edit {
  path: string;
  /** As in a listing. Missing where the setting is not set. */
  before?: string;
  after?: string;
  /** It may turn out to be no change. */
  unsure: boolean;
}

export interface Edits {
  cluster: Edit[];
  byNode: Map<string, Edit[]>;
}

const isHidden = (value?: string): boolean => value?.startsWith(hiddenMark) ?? false;
export const isUnder = (path: string, key: string): boolean =>
  path === key || path.startsWith(`${key}.`) || path.startsWith(`${key}[`);

function compare(old: Listing = {}, next: Listing = {}, sameSalt = true): Edit[] {
  const [was, now] = [new Map(Object.entries(old)), new Map(Object.entries(next))];
  const unknown = [...now.keys()].filter((key) => now.get(key) === unknownMark);
  return [...new Set([...was.keys(), ...now.keys()])].sort().flatMap((path) => {
    const [before, after] = [was.get(path), now.get(path)];
    if (before === after || unknown.some((key) => key !== path && isUnder(path, key))) return [];
    // A value that is hidden on one side alone, or under another salt, cannot be compared.
    const incomparable = isHidden(before) && isHidden(after) ? !sameSalt : isHidden(before) !== isHidden(after);
    return { path, before, after, unsure: after === unknownMark || Boolean(before && after && incomparable) };
  });
}

/** Missing where the last `up` that finished kept no record, or the preview did not get as far as the new one. */
export function findEdits(cluster: ClusterDiff): Edits | undefined {
  const [before, after] = cluster.settings;
  if (!before || !after) return undefined;
  const sameSalt = before.saltId === after.saltId;
  const of = ({ nodes }: SettingsRecord, name: string): Listing => (Object.hasOwn(nodes, name) ? nodes[name]! : {});
  const staying = cluster.nodeNames.filter((name) => isMember(cluster.before, name) && isMember(cluster.after, name));
  const [oldFleet, newFleet] = cluster.fleetSettings;
  return {
    cluster: [...compare(before.cluster, after.cluster, sameSalt), ...(oldFleet ? compare(oldFleet, newFleet) : [])],
    byNode: new Map(staying.map((name) => [name, compare(of(before, name), of(after, name), sameSalt)])),
  };
}

/** The items of a list or the lines of a text, if it is too long to be shown whole. */
function partsOf(json: string): string[] | undefined {
  const value: unknown = JSON.parse(json);
  if (Array.isArray(value)) return value.map((item) => JSON.stringify(item));
  return typeof value === "string" && value.includes("\n") ? value.trim().split(/\s*\n\s*/) : undefined;
}

const shownWhole = 120;

function difference(before?: string, after?: string): string {
  const [old, next] = [before, after].map((json) => (json === undefined ? [] : partsOf(json)));
  if (old && next && [before, after].some((json) => json !== undefined && json.length > shownWhole)) {
    const [lost, gained] = [without(old, next), without(next, old)];
    const parts = [lost.length > 0 && markdown`loses ${lost}`, gained.length > 0 && markdown`gains ${gained}`];
    return parts.filter(Boolean).join("; ") || "changes its order or spacing";
  }
  const show = (json?: string): string => (json === undefined ? "unset" : markdown`${json}`);
  return `${show(before)} → ${show(after)}`;
}

function describe({ path, before, after, unsure }: Edit): string {
  const key = markdown`${path}`;
  if (after === unknownMark) return `${key} is not known before the \`up\``;
  if (!isHidden(before) && !isHidden(after)) return `${key} ${difference(before, after)}`;
  const how = before === undefined ? "is set" : after === undefined ? "is unset" : unsure ? "may change" : "changes";
  return `${key} ${how} (not shown)`;
}

export function settingChanges({ cluster, byNode }: Edits, clusterName?: string): Change[] {
  return [
    ...cluster.map((edit) => ordinary(describe(edit), clusterName)),
    ...[...byNode].flatMap(([node, edits]) => edits.map((edit) => ordinary(describe(edit), node))),
  ];
}
