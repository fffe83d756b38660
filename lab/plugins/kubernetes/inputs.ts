import { randomBytes } from "node:crypto";
import { changedKeys, notImplemented, unknown, type Checked, type Diff, type Properties } from "../framework";
import type { Cluster } from "./cluster";
import type { Kind } from "./kinds";

export interface Metadata {
  name?: string;
  namespace?: string;
  generateName?: string;
  annotations?: Record<string, string>;
}

const autonamed = "pulumi.com/autonamed";
const knownAnnotations = [autonamed, "pulumi.com/patchForce", "pulumi.com/patchFieldManager", "pulumi.com/skipAwait"];

export function metadataOf(object: Properties): Metadata {
  return object.metadata === unknown ? { name: unknown } : (object.metadata ?? {});
}

/** Fills in the namespace, and a name with a random suffix that lasts until the object is replaced. */
export function checkObject(kind: Kind, cluster: Cluster, news: Properties, olds: Properties, name: string): Checked {
  if (news.metadata === unknown) return { failures: [] };
  const metadata = { ...metadataOf(news) };
  const refused = Object.keys(metadata.annotations ?? {}).filter(
    (key) => key.startsWith("pulumi.com/") && !knownAnnotations.includes(key),
  );
  if (metadata.generateName) refused.push("metadata.generateName");
  const failures = refused.map((what) => ({ reason: notImplemented(what) }));

  if (kind.namespaced) metadata.namespace ||= cluster.defaultNamespace;
  if (!metadata.name && kind.patch) {
    failures.push({ reason: "patch resources require the `.metadata.name` field to be set" });
  } else if (!metadata.name) {
    const old = metadataOf(olds);
    metadata.name = old.annotations?.[autonamed] ? old.name : `${name}-${randomBytes(4).toString("hex")}`;
    metadata.annotations = { ...metadata.annotations, [autonamed]: "true" };
  }
  return { inputs: { ...news, metadata }, failures };
}

export function diffObject(kind: Kind, { settings }: Cluster, olds: Properties, news: Properties): Diff {
  const [before, after] = [metadataOf(olds), metadataOf(news)];
  const moved = before.name !== after.name || before.namespace !== after.namespace;
  const mutableData =
    !olds.immutable &&
    ((kind.kind === "ConfigMap" && settings.enableConfigMapMutable) ||
      (kind.kind === "Secret" && settings.enableSecretMutable));
  const immutable = kind.patch ? [] : kind.immutable.filter((key) => !(mutableData && /data$/i.test(key)));

  const changed = changedKeys(olds, news);
  const replaces = changed.filter((key) => (key === "metadata" ? moved : immutable.includes(key)));
  // Two objects cannot share a name, so one that the user named has to go before its successor comes.
  return { changed, replaces, deleteBeforeReplace: replaces.length > 0 && !moved && !after.annotations?.[autonamed] };
}

/** The live values of the fields that the inputs set, so that after a refresh drift shows as a change. */
export function liveInputs(inputs: Properties, live: Properties): Properties {
  const data = Object.entries((live.data ?? {}) as Record<string, string>);
  const stringData = Object.fromEntries(data.map(([key, value]) => [key, Buffer.from(value, "base64").toString()]));
  return project(inputs, { ...live, stringData }) as Properties;
}

function project(shape: unknown, live: unknown): unknown {
  // The API server leaves empty values out.
  if (typeof shape !== "object" || shape === null) return live ?? (shape ? undefined : shape);
  if (Array.isArray(shape)) {
    return ((live ?? []) as unknown[]).map((item, index) => (index in shape ? project(shape[index], item) : item));
  }
  const fields = (live ?? {}) as Properties;
  return Object.fromEntries(Object.entries(shape).map(([key, value]) => [key, project(value, fields[key])]));
}
