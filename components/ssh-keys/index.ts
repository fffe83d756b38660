import * as pulumi from "@pulumi/pulumi";
import { createHash } from "node:crypto";
import type { z } from "zod";
import type { Host } from "../hosts/host";
import { accountSchema, keyLinesSchema, lockoutReason, revocableKeys } from "../plan/authorized-keys";
import type { SshLogin } from "../plan/inventory";
import { setKeysScript, unsetKeysScript } from "./scripts";

export { locksOut } from "../plan/authorized-keys";

export interface AuthorizedKeysArgs {
  host: Host;
  /** Created if it is missing and there are keys. Never deleted. */
  account: string;
  /** Exactly these authorized_keys lines will open the account. `[]` removes them all. */
  keys: pulumi.Input<pulumi.Input<string>[]>;
  /** Accepts a list that may shut Pulumi out. Deleting the resource then dials nothing and leaves the keys. */
  allowLockout?: boolean;
  /** Other logins that end on this host, such as those of hosts that use it as their bastion. */
  logins?: pulumi.Input<SshLogin[]>;
  /** A new value sets the keys again. */
  revision?: string;
}

/** The SSH keys of one account on one host. */
export class AuthorizedKeys extends pulumi.ComponentResource {
  /** The lines as they are written. */
  readonly keys: pulumi.Output<string[]>;
  readonly step: pulumi.Resource;

  constructor(name: string, args: AuthorizedKeysArgs, opts?: pulumi.ComponentResourceOptions) {
    super("bulkhead:index:AuthorizedKeys", name, {}, opts);
    const account = this.parse("account", accountSchema, args.account);
    this.keys = pulumi.output(args.keys).apply((keys) => this.parse("keys", keyLinesSchema, keys));

    const files = pulumi.all([this.keys, args.host.logins, args.logins ?? []]).apply(([keys, own, others]) => {
      const logins = [...own.filter(({ direct }) => direct), ...others];
      const reason = args.allowLockout ? undefined : lockoutReason(account, keys, logins);
      if (reason !== undefined) {
        this.refuse(
          `These keys for "${account}" could lock Pulumi out. ${reason} Keep that key as it is, or let Pulumi log in ` +
            "as another account, or opt in with allowLockout (allowSshLockout in stack config).",
        );
      }
      return { keys: asFile(keys), revocable: asFile(revocableKeys(account, keys, logins)) };
    });

    this.step = args.host.run(
      name,
      {
        id: stepId(account),
        script: setKeysScript(),
        undo: args.allowLockout ? undefined : unsetKeysScript(),
        settings: this.urn.apply((urn) => ({ ACCOUNT: account, OWNER: digest(urn), REVISION: args.revision ?? "" })),
        files,
        deadlineSeconds: 300,
      },
      { parent: this, dependsOn: opts?.dependsOn, deletedWith: opts?.deletedWith },
    );
    this.registerOutputs({});
  }

  private parse<T>(input: string, schema: z.ZodType<T>, value: unknown): T {
    const { data, error } = schema.safeParse(value);
    if (!error) return data;
    const place = (path: PropertyKey[]): string => input + path.map((index) => `[${String(index)}]`).join("");
    this.refuse(error.issues.map(({ path, message }) => `${place(path)} ${message}`).join("\n"));
  }

  private refuse(message: string): never {
    throw new pulumi.ResourceError(message, this, true);
  }
}

const asFile = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");
const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 12);

/** "a-b" and "a.b" are different accounts, and an id may hold neither sign. */
function stepId(account: string): string {
  return /^\w+$/.test(account) ? `keys_${account}` : `keys_${account.replace(/\W/g, "_")}_${digest(account)}`;
}
