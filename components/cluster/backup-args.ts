export type BackupArgs = object;
