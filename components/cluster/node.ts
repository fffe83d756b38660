import * as pulumi from "@pulumi/pulumi";
import type { Host } from "../hosts/host";
import type { KeyPair } from "../pki/certificates";
import { NodeIdentity } from "../pki/node-identity";
import { locksOut } from "../plan/authorized-keys";
import type { InventoryNode, SshLogin } from "../plan/inventory";
import type { NodeSettings, PlannedNode } from "../plan/nodes";
import type { ClusterSettings } from "../plan/settings";

export interface NodeContext {
  clusterName: string;
  parent: pulumi.Resource;
  settings: ClusterSettings;
  ca: KeyPair;
  /** Every hop to a bastion, on the way to any node. */
  bastionLogins: pulumi.Output<SshLogin[]>;
}

/** One node's settings, host and identity. */
export class ClusterNode {
  readonly name: string;
  readonly lost: boolean;
  readonly isControlPlane: boolean;
  /** What the names of its resources start with. */
  readonly prefix: string;
  readonly host: Host;
  readonly planned: pulumi.Output<PlannedNode>;
  readonly identity: NodeIdentity;
  readonly authorizedKeys: Record<string, string[]>;
  /** The logins of those who use this host as their bastion. */
  readonly visitors: pulumi.Output<SshLogin[]>;
  /** Whether the user has chosen keys that shut Pulumi out, so that `destroy` must not dial. */
  readonly lockedOut: pulumi.Output<boolean>;

  constructor(
    readonly settings: NodeSettings,
    host: Host,
    context: NodeContext,
  ) {
    const { name, incarnation } = settings;
    this.name = name;
    this.lost = settings.lost;
    this.isControlPlane = settings.role === "control-plane";
    this.prefix = `${context.clusterName}-${name}`;
    this.host = settings.lost ? frozen(host) : host;
    this.planned = host.address.apply((address) => ({ ...settings, address }));
    this.identity = new NodeIdentity(
      // A new incarnation gets new keys.
      incarnation > 1 ? `${this.prefix}@${incarnation}` : this.prefix,
      { ca: context.ca, nodeName: name, address: host.address, certificates: context.settings.certificates },
      { parent: context.parent },
    );
    this.authorizedKeys = { ...context.settings.authorizedKeys, ...settings.authorizedKeys };
    this.visitors = pulumi
      .all([context.bastionLogins, host.logins, host.address])
      .apply(([hops, own, address]) => hops.filter((hop) => [address, own[0]?.host].includes(hop.host)));
    this.lockedOut = context.settings.allowSshLockout ? this.findLockout() : pulumi.output(false);
  }

  get inventory(): pulumi.Output<InventoryNode> {
    return pulumi.output({
      name: this.name,
      role: this.settings.role,
      address: this.host.address,
      access: this.host.access,
      enrolmentPublicKeyPem: this.identity.enrolment.publicKeyPem,
      authorizedKeys: this.authorizedKeys,
    });
  }

  private findLockout(): pulumi.Output<boolean> {
    return pulumi.all([this.host.logins, this.visitors]).apply(([own, visitors]) => {
      const logins = [...own.filter((login) => login.direct), ...visitors];
      return Object.entries(this.authorizedKeys).some(([account, keys]) => locksOut(account, keys, logins));
    });
  }
}

/** A dead host can run neither an update nor a delete, so its steps stay as they are and are dropped unrun. */
function frozen(host: Host): Host {
  return {
    address: host.address,
    access: host.access,
    logins: host.logins,
    run: (name, step, opts) =>
      (host.skip ?? host.run).call(host, name, step, { ...opts, ignoreChanges: ["*"], retainOnDelete: true }),
  };
}
