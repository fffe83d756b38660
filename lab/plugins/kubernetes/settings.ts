import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { changedKeys, unknown, type Diff, type Properties } from "../framework";
import { readKubeconfig } from "./kubeconfig";

const required = "is required: the stand-in never falls back on your own cluster";

/** The SDK sends a provider's booleans as text. */
const flag = z.union([z.boolean(), z.stringbool()]).default(false);

export const settingsSchema = z.strictObject({
  kubeconfig: z.string(required).min(1, required),
  context: z.string().optional(),
  namespace: z.string().optional(),
  clusterIdentifier: z.string().optional(),
  deleteUnreachable: flag,
  enableConfigMapMutable: flag,
  enableSecretMutable: flag,
  enablePatchForce: flag,
  upsertExistingObjects: flag,
  suppressDeprecationWarnings: flag,
  enableServerSideApply: z.literal([true, "true"], "the stand-in has no client-side apply").optional(),
});

export type Settings = z.infer<typeof settingsSchema>;

/** Replacing the provider replaces every object. An identifier prevents that, once both the old and new state have one. */
export function diffSettings(olds: Properties, news: Properties): Diff {
  const changed = changedKeys(olds, news);
  if (olds.clusterIdentifier && news.clusterIdentifier) {
    return { changed, replaces: changed.filter((key) => key === "clusterIdentifier") };
  }
  const moved = news.kubeconfig === unknown || !isDeepStrictEqual(activeCluster(olds), activeCluster(news));
  return { changed, replaces: moved ? changed.filter((key) => key === "kubeconfig" || key === "context") : [] };
}

function activeCluster({ kubeconfig, context }: Properties): unknown {
  try {
    return readKubeconfig(String(kubeconfig), context as string | undefined).cluster;
  } catch {
    return undefined;
  }
}
