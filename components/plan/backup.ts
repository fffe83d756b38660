import { z } from "zod";
import type { Problem } from "./problems";
import type { ClusterSettings } from "./settings";

export const backupSchema = z.strictObject({});

export const backupProblems = (_settings: Partial<ClusterSettings>): Problem[] => [];

/** What `settle` is sent on each control plane. */
export const backupFiles = (_settings: ClusterSettings): Record<string, string> => ({});

export type BackupInventory = object;

/** What the `bulkhead` command needs to know of the schedule. */
export const backupInventory = (_settings: ClusterSettings): BackupInventory | undefined => undefined;
