import {
  type Check,
  counted,
  type Finding,
  isControlPlane,
  onNodes,
  pass,
  REPAIR,
  unknown,
  unused,
  warn,
} from "../check";
import type { Evidence } from "../evidence";

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;

function inWords(minutes: number): string {
  if (minutes < 120) return counted(Math.max(0, Math.floor(minutes)), "minute");
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} hours` : `${Math.floor(minutes / 60 / 24)} days`;
}

function tokenFindings({ inventory, now, warnDays }: Evidence): Finding[] {
  const end = inventory.backup?.sasTokenEnd;
  if (!end || Date.parse(end) - now.getTime() > warnDays * DAY_MS) return [];
  return [warn(`backup.azureBlob.sasToken is good until ${end}. Set a new one`)];
}

function backups(evidence: Evidence): Finding[] {
  const { schedule, maxAgeMinutes = 0, destinations = [] } = evidence.inventory.backup ?? {};
  if (!schedule) return [unused("backup.schedule is not set")];
  const ages: number[] = [];

  function judgeAge(lastSuccess: string): Finding {
    if (!lastSuccess) return warn("no backup has succeeded here");
    const age = (evidence.now.getTime() - Date.parse(lastSuccess)) / MINUTE_MS;
    if (Number.isNaN(age)) return unknown("the time of its last backup could not be read");
    ages.push(age);
    if (age <= maxAgeMinutes) return pass();
    return warn(`its newest backup is ${inWords(age)} old. See \`journalctl -u bulkhead-backup\` there`);
  }

  const findings = onNodes(
    evidence,
    (facts) => {
      const [lastSuccess = "", error] = facts.fields("last-backup");
      return [
        facts.fields("backup-timer")[0] === "active" ? pass() : warn(`its timer is off. Run ${REPAIR}`),
        error ? warn(`its last attempt failed: ${error}`) : pass(),
        judgeAge(lastSuccess),
      ];
    },
    isControlPlane,
  );
  const where = destinations.length > 0 ? `in ${destinations.join(" and ")}` : "on the control planes alone";
  const summary = ages.length > 0 ? [pass(`the newest is ${inWords(Math.min(...ages))} old, ${where}`)] : [];
  return [...summary, ...findings, ...tokenFindings(evidence)];
}

export const backupChecks: Check[] = [{ id: "backups", title: "Scheduled backups are recent", judge: backups }];
