import { Command } from "@pulumi/command/remote/command";
import type { remote } from "@pulumi/command/types/input";
import * as pulumi from "@pulumi/pulumi";
import { address } from "../../plan/fields";
import type { SshAccess, SshEndpoint, SshLogin } from "../../plan/inventory";
import { parseOrRefuse } from "../../plan/problems";
import { planSshHost, sshHostShape, sshSchema } from "../../plan/ssh";
import { valueOf } from "../../value-of";
import type { Host, Step, StepResource } from "../host";
import { encodePayload } from "../payload";
import { readScript } from "../scripts";

export interface SshLoginArgs {
  /** An Ed25519 or ECDSA public key. No host is dialled without one. */
  hostKey: pulumi.Input<string>;
  /** root, the default, or an account with passwordless sudo. */
  user?: pulumi.Input<string>;
  port?: pulumi.Input<number>;
  /** The key's contents. Without one the SSH agent is used. */
  privateKey?: pulumi.Input<string>;
  /** With an agent: the key it logs in with. Needed only to manage the login account's own keys. */
  publicKey?: pulumi.Input<string>;
}

export interface SshHostArgs extends SshLoginArgs {
  /** The IPv4 address at which other nodes reach it. */
  address: pulumi.Input<string>;
  /** Where SSH reaches it, if not at `address`. */
  sshAddress?: pulumi.Input<string>;
  /** A jump host. It takes the host's key unless it has one of its own. */
  bastion?: SshLoginArgs & { host: pulumi.Input<string> };
}

const argsSchema = sshSchema.extend({ address, ...sshHostShape });

/** About two minutes of refusals for a machine that is starting, and ten for one that reboots. */
const dialErrorLimits = { usual: 30, afterReboot: 130 };

/** A Debian or Ubuntu machine that runs steps over SSH. */
export class SshHost implements Host {
  readonly address: pulumi.Output<string>;
  readonly access: pulumi.Output<SshAccess>;
  readonly logins: pulumi.Output<SshLogin[]>;

  constructor(args: SshHostArgs) {
    const plan = pulumi.output(args).apply((given) => planSshHost(parseOrRefuse(argsSchema, given, ["SshHost"])));
    this.access = pulumi.secret(plan.access);
    // A preview that lacks the key must still learn the address.
    this.address = pulumi.output(args.address).apply((given) => given.trim());
    this.logins = pulumi.unsecret(plan.logins);
  }

  run(name: string, step: Step, opts?: pulumi.CustomResourceOptions): StepResource {
    const dialErrorLimit = step.afterReboot ? dialErrorLimits.afterReboot : dialErrorLimits.usual;
    const command = (script: string): string => commandLine(script, step.deadlineSeconds);
    const payload = pulumi
      .all([step.settings, step.files])
      .apply(([settings, files]) => encodePayload(settings, files));
    const resource = new Command(
      name,
      {
        connection: this.connection(dialErrorLimit),
        create: command(step.script),
        delete: pulumi.output(step.undo).apply((undo) => (undo === undefined ? undefined : command(undo)) as string),
        stdin: pulumi.secret(payload),
        addPreviousOutputInEnv: false,
        logging: "stderr",
      },
      pulumi.mergeOptions(opts, { ignoreChanges: step.once ? ["*"] : [] }),
    );
    const hasRun = async (): Promise<boolean> => {
      const [sent, stored, printed] = (await valueOf(pulumi.all([payload, resource.stdin, resource.stdout]))) ?? [];
      return printed !== undefined && stored === sent;
    };
    return Object.assign(resource, { hasRun });
  }

  /** A Command with nothing to run does not dial. */
  skip(name: string, _step: Step, opts?: pulumi.CustomResourceOptions): pulumi.Resource {
    return new Command(name, { connection: this.connection(dialErrorLimits.usual) }, opts);
  }

  async answers(): Promise<boolean> {
    const access = await valueOf(this.access);
    if (!access) return true;
    // Most runs ask no host, and need not load the SSH client.
    const { connect } = await import("./connection.js");
    const { client, close } = connect(access);
    const [login] = await Promise.allSettled([client]);
    await close();
    return login.status === "fulfilled";
  }

  private connection(dialErrorLimit: number): pulumi.Output<remote.ConnectionArgs> {
    return this.access.apply((access) => ({
      ...connection(access, dialErrorLimit),
      proxy: access.bastion && connection(access.bastion, dialErrorLimit),
    }));
  }
}

/** Field by field, because the engine prints the whole connection, key included, when it meets an unknown one. */
function connection(
  { host, port, user, hostKey, privateKey }: SshEndpoint,
  dialErrorLimit: number,
): remote.ProxyConnectionArgs {
  return { host, port, user, hostKey, privateKey, dialErrorLimit };
}

const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** The same text for every login, so that it is known at preview even when the user's name is not. */
function commandLine(script: string, deadlineSeconds: number): string {
  return `${readScript("as-root.sh")}\nas_root bash -c ${quote(readScript("run-step.sh"))} bulkhead ${deadlineSeconds} ${quote(script)}`;
}
