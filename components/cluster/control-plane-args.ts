// The parts of `ClusterArgs` that shape the control plane's components.
import type * as pulumi from "@pulumi/pulumi";
import type { Flag } from "./setting-args";

export interface VolumeArgs {
  /** On each control plane. */
  hostPath: string;
  /** In the container, if not the same. */
  mountPath?: string;
  /** true by default. */
  readOnly?: Flag;
  /** What the kubelet checks for, or creates. */
  pathType?: "Directory" | "DirectoryOrCreate" | "File" | "FileOrCreate" | "Socket";
}

export interface ComponentArgs {
  /** Flags by name. Those that the guarantees rest on are refused. */
  extraArgs?: Record<string, string | number | boolean>;
  /** Contents by name. The component reads them in /etc/kubernetes/extra-files, and restarts when they change. */
  extraFiles?: Record<string, pulumi.Input<string>>;
  /** Paths of the host to mount. */
  extraVolumes?: VolumeArgs[];
}

export interface ApiServerArgs extends ComponentArgs {
  /** More names and addresses for the API server's certificate. */
  certSANs?: pulumi.Input<pulumi.Input<string>[]>;
}

export interface EtcdArgs {
  /** Overrides kubeadm's choice, such as 3.6.5-0. */
  imageTag?: string;
  /** Flags by name. Those of membership, addresses and TLS are refused. */
  extraArgs?: Record<string, string | number | boolean>;
}

export interface AuditWebhookArgs {
  /** Where batches of events are posted, over https. */
  url: pulumi.Input<string>;
  /** Its CA, if that is private. */
  caCertPem?: pulumi.Input<string>;
  /** A bearer token. */
  token?: pulumi.Input<string>;
}

export interface AuditArgs {
  /** An audit Policy, as YAML text or an object, in place of Bulkhead's. It may not log the contents of Secrets or tokens. */
  policy?: string | object;
  /** Also sends the events to a collector. */
  webhook?: AuditWebhookArgs;
}
