import { listScripts, readScript } from "../hosts/scripts";
import { backupFiles as plannedFiles } from "../plan/backup";
import type { ClusterSettings } from "../plan/settings";

/** The schedule's scripts travel with its settings and not in the bundle, which every worker is sent. */
export function backupFiles(settings: ClusterSettings): Record<string, string> {
  const planned = plannedFiles(settings);
  if (Object.keys(planned).length === 0) return {};
  const scripts = listScripts("backup").map((name) => [`backup-${name}`, readScript(`backup/${name}`)]);
  return { ...Object.fromEntries(scripts), ...planned };
}
