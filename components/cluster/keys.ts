import * as pulumi from "@pulumi/pulumi";
import { keysDigestName } from "../plan/declaration";
import type { Ledger } from "../plan/ledger";
import type { ClusterSettings } from "../plan/settings";
import { AuthorizedKeys } from "../ssh-keys";
import type { Remembered } from "./ledger";
import type { ClusterNode } from "./node";

/** The managed accounts of one node. */
export function manageKeys(
  node: ClusterNode,
  { settings, ledger }: { settings: ClusterSettings; ledger: Remembered<Ledger> },
  opts: pulumi.ComponentResourceOptions,
): void {
  const revision = ledger.revisions.apply((revisions) => {
    const count = revisions?.[keysDigestName(node.name)];
    return `${node.settings.incarnation} ${settings.repair}${count ? ` ${count}` : ""}`;
  });
  const manage = (account: string, keys: string[]): AuthorizedKeys => {
    const allowLockout = settings.allowSshLockout || node.lost;
    const args = { host: node.host, account, keys, allowLockout, logins: node.visitors, revision };
    return new AuthorizedKeys(`${node.prefix}-keys-${account}`, args, opts);
  };
  for (const [account, keys] of Object.entries(node.authorizedKeys)) manage(account, keys);
  if (!node.lost) return;
  // An account that the same edit takes away would dial the host to remove its keys.
  ledger.accounts.apply((accounts = {}) => {
    const former = Object.hasOwn(accounts, node.name) ? accounts[node.name]! : [];
    for (const account of former) if (!Object.hasOwn(node.authorizedKeys, account)) manage(account, []);
  });
}
