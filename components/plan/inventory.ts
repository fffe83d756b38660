import type { BackupInventory } from "./backup";

export type Role = "control-plane" | "worker";

export interface SshEndpoint {
  host: string;
  port: number;
  user: string;
  hostKey: string;
  /** Without one, the SSH agent is asked. */
  privateKey?: string;
}

export interface SshAccess extends SshEndpoint {
  kind: "ssh";
  bastion?: SshEndpoint;
}

/** JSON that only its own kind of host reads. */
export interface OtherAccess {
  /** Picks the `HostKind` that the `bulkhead` command hands it to. */
  kind: string;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- `unknown` would refuse interfaces, and break narrowing by `kind`.
  [field: string]: any;
}

export type HostAccess = SshAccess | OtherAccess;

export interface SshLogin {
  host: string;
  port: number;
  user: string;
  /** Unknown when an agent picks the key. */
  publicKey?: string;
  /** Whether this hop ends on the host itself and not on its bastion. */
  direct: boolean;
}

export interface InventoryNode {
  name: string;
  role: Role;
  address: string;
  access: HostAccess;
  /** Lets `verify` search a host for the private half. */
  enrolmentPublicKeyPem: string;
  /** The key lines of each managed account. */
  authorizedKeys: Record<string, string[]>;
}

export interface ControllerAccount {
  namespace: string;
  name: string;
  secretNamespaces: string[] | "all";
}

/** What the `bulkhead` command needs to know of a cluster: the secret stack output `inventory`. */
export interface Inventory {
  clusterId: string;
  kubernetesVersion: string;
  caCertPem: string;
  /** Lost nodes are left out. */
  nodes: InventoryNode[];
  controller?: ControllerAccount;
  /** An inventory from 0.1.0 has none of the rest. */
  people?: Record<string, { user: string; hours: number }>;
  /** Whether the `kubeconfig` output holds a credential. */
  adminKubeconfig?: boolean;
  /** The group that it is in. */
  adminGroup?: string;
  backup?: BackupInventory;
  trust?: { generation: number; oldestEncryptionKey: number };
}
