import * as pulumi from "@pulumi/pulumi";
import type { ClusterSettings } from "../plan/settings";
import { sheddingWarning } from "../plan/trust";
import type { KeyHistory, Progress } from "./progress";

/** Warns if this `up` sheds encryption keys, and gives the function that says what to keep once it has finished. */
export async function followKeys(
  progress: Progress,
  { encryptionKey, trust }: ClusterSettings,
  cluster: pulumi.Resource,
): Promise<() => KeyHistory> {
  const { oldest = 1, latest = encryptionKey, since = {} } = (await progress.last).keys ?? {};
  const warning = sheddingWarning(oldest, trust.oldestEncryptionKey, since);
  if (warning) await pulumi.log.warn(warning, cluster);
  return () => ({
    oldest: trust.oldestEncryptionKey,
    latest: encryptionKey,
    since: encryptionKey > latest ? { ...since, [encryptionKey]: new Date().toISOString() } : since,
  });
}
