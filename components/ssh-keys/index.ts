import * as pulumi from "@pulumi/pulumi";
import { createHash } from "node:crypto";
import { z } from "zod";
import { setKeysScript, unsetKeysScript } from "../hosts/bundle";
import type { Host } from "../hosts/host";
import { accountSchema, keyLinesSchema, planAccount } from "../plan/authorized-keys";
import type { SshLogin } from "../plan/inventory";
import { describeKeyLine } from "../plan/key-line";
import { parseOrRefuse } from "../plan/problems";

export { locksOut } from "../plan/authorized-keys";

export interface AuthorizedKeysArgs {
  host: Host;
  /** Created if it is missing and there are keys. Never deleted. */
  account: string;
  /** Exactly these authorized_keys lines will open the account. `[]` removes them all. */
  keys: pulumi.Input<pulumi.Input<string>[]>;
  /** Accepts a list that may shut Pulumi out. While it is such a list, deleting the resource dials nothing. */
  allowLockout?: boolean;
  /** Other logins that end on this host, such as those of hosts that use it as their bastion. */
  logins?: pulumi.Input<SshLogin[]>;
  /** A new value sets the keys again. */
  revision?: pulumi.Input<string>;
}

/** The SSH keys of one account on one host. */
export class AuthorizedKeys extends pulumi.ComponentResource {
  /** The lines as they are written. */
  readonly keys: pulumi.Output<string[]>;
  readonly step: pulumi.Resource;

  constructor(name: string, args: AuthorizedKeysArgs, opts?: pulumi.ComponentResourceOptions) {
    const { account } = parseOrRefuse(z.object({ account: accountSchema }), { account: args.account }, [name]);
    const keys = pulumi
      .output(args.keys)
      .apply((given) => parseOrRefuse(z.object({ keys: keyLinesSchema }), { keys: given }, [name]).keys);
    // The step's payload is secret, so these are what a preview shows of a change.
    const shown = { account, keys: keys.apply((lines) => lines.map(describeKeyLine)) };
    super("bulkhead:index:AuthorizedKeys", name, shown, opts);
    this.keys = keys;

    const plan = pulumi.all([keys, args.host.logins, args.logins ?? []]).apply(([lines, own, others]) => {
      const logins = [...own.filter(({ direct }) => direct), ...others];
      const { locksOut, ...files } = planAccount(account, lines, logins, {
        key: name,
        optIn: "allowLockout",
        allowLockout: args.allowLockout,
      });
      return { files, undo: locksOut ? undefined : unsetKeysScript() };
    });

    this.step = args.host.run(
      name,
      {
        id: stepId(account),
        script: setKeysScript(),
        // It holds no value, and a policy must be able to read it while the keys are unknown.
        undo: args.allowLockout ? pulumi.unsecret(plan.apply(({ undo }) => undo)) : unsetKeysScript(),
        settings: pulumi
          .all([this.urn, args.revision ?? ""])
          .apply(([urn, REVISION]) => ({ ACCOUNT: account, OWNER: digest(urn), REVISION })),
        files: plan.files,
        deadlineSeconds: 300,
      },
      { parent: this, dependsOn: opts?.dependsOn, deletedWith: opts?.deletedWith },
    );
    this.registerOutputs({});
  }
}

const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 12);

/** "a-b" and "a.b" are different accounts, and an id may hold neither sign. */
function stepId(account: string): string {
  return /^\w+$/.test(account) ? `keys_${account}` : `keys_${account.replace(/\W/g, "_")}_${digest(account)}`;
}
