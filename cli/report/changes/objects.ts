// What an edit of `addons.manifests` does, by the rules of scripts/lib/optional-addons.sh.
import { type Change, destructive, ordinary, without } from "./change";
import type { ClusterDiff } from "./nodes";

const holdsData = (name: string): boolean =>
  /^(Namespace|PersistentVolume|PersistentVolumeClaim|CustomResourceDefinition)[ .]/.test(name);

const takenOut = ({ settings: [before, after] }: ClusterDiff): string[] =>
  before?.objects && after?.objects ? without(before.objects, after.objects) : [];

export const deletedObjects = (cluster: ClusterDiff): string[] => takenOut(cluster).filter((name) => !holdsData(name));

export function objectChanges(cluster: ClusterDiff): Change[] {
  const [before, after] = cluster.settings;
  return [
    ...deletedObjects(cluster).map((name) => destructive("**Delete** objects, if `addons.manifests` made them", name)),
    ...takenOut(cluster).flatMap((name) => (holdsData(name) ? ordinary("**Stop managing**, and leave", name) : [])),
    ...without(after?.objects ?? [], before?.objects ?? []).map((name) => ordinary("**Apply** new objects", name)),
  ];
}
