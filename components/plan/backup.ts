import { z } from "zod";
import { ageRecipients } from "./age";
import { azureBlobSchema, curlConfig, destinationsOf, maxKept, s3Schema, sasTokenEnd } from "./backup-storage";
import { CronError, longestGapMinutes, onCalendar, parseCron } from "./cron";
import { integer, text } from "./fields";
import { type Problem, refuse } from "./problems";
import type { ClusterSettings } from "./settings";
import { nodeSubnetsOf } from "./subnets";

/** As long as one run may take. */
const GRACE_MINUTES = 60;

const schedule = text.superRefine((expression, context) => {
  try {
    parseCron(expression);
  } catch (error) {
    if (!(error instanceof CronError)) throw error;
    context.addIssue(error.message);
  }
});

export const backupSchema = z.strictObject({
  schedule: schedule
    .optional()
    .describe(
      "When each control plane takes a backup: `hourly`, `daily`, `weekly`, `monthly`, or cron's five fields in UTC.",
    ),
  recipients: ageRecipients.default([]).describe("The age public keys that backups are encrypted to."),
  keep: integer(1, maxKept).default(7).describe("How many each control plane keeps on its own disk."),
  s3: s3Schema.optional().describe("An S3-compatible bucket that each backup is sent to."),
  azureBlob: azureBlobSchema.optional().describe("An Azure Blob container that each backup is sent to."),
});

export function backupProblems({ backup }: Partial<ClusterSettings>): Problem[] {
  if (backup?.schedule && backup.recipients.length === 0) {
    const message =
      "Missing. Scheduled backups are encrypted: run `age-keygen -o backup.key`, and give its public key.";
    return [{ key: "backup.recipients", message }];
  }
  if (!backup?.schedule && (backup?.s3 || backup?.azureBlob)) {
    return [{ key: "backup.schedule", message: "Missing, so nothing would be sent. Set it, or remove the storage." }];
  }
  return [];
}

/** `Persistent` makes up for a run that fell while the host was off. */
const timerUnit = (expression: string): string =>
  [
    "[Unit]",
    "Description=Backs up etcd on a schedule",
    "[Timer]",
    `OnCalendar=${onCalendar(parseCron(expression))}`,
    "AccuracySec=1s",
    "Persistent=true",
    "[Install]",
    "WantedBy=timers.target",
  ].join("\n");

function proxyOptions(settings: ClusterSettings): Record<string, string> {
  const { httpProxy } = settings;
  if (!httpProxy) return {};
  // curl takes a domain for all the names under it, and knows no star but a lone one.
  const direct = ["localhost", "127.0.0.1", nodeSubnetsOf(settings), httpProxy.noProxy].flat();
  const noproxy = direct.includes("*") ? "*" : direct.map((name) => name.replace(/^\*\./, "")).join(",");
  return { proxy: httpProxy.url, noproxy };
}

/** What `settle` is sent on each control plane. */
export function backupFiles(settings: ClusterSettings): Record<string, string> {
  // Settings that held an output have not been through the checks across keys.
  refuse(backupProblems(settings));
  const { backup, kubernetesVersion, trust } = settings;
  if (!backup.schedule) return {};
  const destinations = destinationsOf(backup);
  const access = destinations.flatMap(({ name, signIn, caCertPem }) => [
    [`backup-${name}.curl`, curlConfig({ ...signIn, ...proxyOptions(settings) })],
    ...(caCertPem ? [[`backup-${name}.crt`, caCertPem]] : []),
  ]);
  return {
    "backup.json": JSON.stringify({
      schedule: backup.schedule,
      keep: backup.keep,
      recipients: backup.recipients,
      destinations: destinations.map(({ name, url, prefix, keep }) => ({ name, url, prefix, keep })),
    }),
    "backup-take.timer": timerUnit(backup.schedule),
    // Apart from the settings, since a change to those is tried out, and no upgrade or rotation should wait on a bucket.
    "backup-cluster.json": JSON.stringify({ kubernetesVersion, trustGeneration: trust.generation }),
    ...Object.fromEntries(access),
  };
}

export interface BackupInventory {
  recipients: string[];
  /** Without one, the rest is missing too. */
  schedule?: string;
  /** When the newest backup is overdue. */
  maxAgeMinutes?: number;
  /** The keys under `backup` that name storage. */
  destinations?: string[];
  sasTokenEnd?: string;
}

/** What the `bulkhead` command needs to know of backups. It holds no credential. */
export function backupInventory({ backup }: ClusterSettings): BackupInventory | undefined {
  const { schedule, recipients, azureBlob } = backup;
  if (!schedule) return recipients.length > 0 ? { recipients } : undefined;
  return {
    recipients,
    schedule,
    maxAgeMinutes: longestGapMinutes(parseCron(schedule)) + GRACE_MINUTES,
    destinations: destinationsOf(backup).map(({ name }) => name),
    sasTokenEnd: azureBlob && sasTokenEnd(azureBlob.sasToken),
  };
}
