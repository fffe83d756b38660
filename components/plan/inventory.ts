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

export interface AzureAccess {
  kind: "azure";
  vmId: string;
  /** The storage account through which files too large for a Run Command travel. */
  transferAccountId: string;
}

export type HostAccess = SshAccess | AzureAccess;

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
}
