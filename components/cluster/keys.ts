import * as pulumi from "@pulumi/pulumi";
import { describeKeys, type KeyListing } from "../plan/key-listing";
import { AuthorizedKeys } from "../ssh-keys";
import type { ClusterSettings } from "../plan/settings";
import type { ClusterNode } from "./node";

/**
 * The steps' payloads are secret, so this is what a preview shows of a change of keys. It is registered after the steps,
 * so a failed `up` leaves the old listing, and the next preview shows the change again.
 */
export function listKeys(name: string, nodes: ClusterNode[], opts: pulumi.ComponentResourceOptions): void {
  const managed = nodes.flatMap((node) => (node.authorizedKeys && !node.lost ? [node] : []));
  if (managed.length === 0) return;
  const listing: pulumi.Output<KeyListing> = pulumi
    .output(Object.fromEntries(managed.map((node) => [node.name, node.authorizedKeys!])))
    .apply(describeKeys);
  new pulumi.ComponentResource("bulkhead:index:ClusterKeys", `${name}-keys`, { listing }, opts);
}

/** In 0.1.0 each account was a resource, whose deletion would dial a lost host if it were not frozen first. */
export function freezeAccountSteps(
  node: ClusterNode,
  settings: ClusterSettings,
  opts: pulumi.ComponentResourceOptions,
): void {
  for (const account of Object.keys({ ...settings.authorizedKeys, ...node.settings.authorizedKeys })) {
    const args = { host: node.host, account, keys: [], allowLockout: true };
    new AuthorizedKeys(`${node.prefix}-keys-${account}`, args, opts);
  }
}
