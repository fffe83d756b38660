import type * as pulumi from "@pulumi/pulumi";
import type { Flag, Integer } from "./setting-args";

export interface BackupStorageArgs {
  /** The folder that holds each control plane's own. */
  prefix?: pulumi.Input<string>;
  /** How many each control plane keeps there. Unset, none is deleted, and the right to write is enough. */
  keep?: Integer;
  /** The server's CA, if it is private. */
  caCertPem?: pulumi.Input<string>;
}

export interface BackupS3Args extends BackupStorageArgs {
  /** It must exist. */
  bucket: pulumi.Input<string>;
  /** us-east-1 by default. */
  region?: pulumi.Input<string>;
  /** The server's URL, if it is not AWS. */
  endpoint?: pulumi.Input<string>;
  /** Names the bucket in the path and not in the host. On with an `endpoint`, or a dot in the name. */
  pathStyle?: Flag;
  /** The key's id. */
  accessKeyId: pulumi.Input<string>;
  /** Sent to the control planes alone. */
  secretAccessKey: pulumi.Input<string>;
}

export interface BackupAzureBlobArgs extends BackupStorageArgs {
  /** Such as https://ACCOUNT.blob.core.windows.net/CONTAINER. It must exist. */
  containerUrl: pulumi.Input<string>;
  /** A shared access signature for the container. Sent to the control planes alone. */
  sasToken: pulumi.Input<string>;
}

export interface BackupArgs {
  /** When each control plane takes a backup: `hourly`, `daily`, `weekly`, `monthly`, or cron's five fields in UTC. */
  schedule?: string;
  /** The age public keys that backups are encrypted to. A schedule needs one. */
  recipients?: pulumi.Input<string | pulumi.Input<string>[]>;
  /** How many each control plane keeps on its own disk, 7 by default. */
  keep?: Integer;
  /** An S3-compatible bucket that each backup is sent to. */
  s3?: BackupS3Args;
  /** An Azure Blob container that each backup is sent to. */
  azureBlob?: BackupAzureBlobArgs;
}
