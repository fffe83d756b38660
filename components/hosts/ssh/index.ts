import { Command, type CommandArgs } from "@pulumi/command/remote/command";
import type { remote } from "@pulumi/command/types/input";
import * as pulumi from "@pulumi/pulumi";
import { address } from "../../plan/fields";
import type { SshAccess, SshEndpoint, SshLogin } from "../../plan/inventory";
import { parseOrRefuse } from "../../plan/problems";
import { planSshHost, sshHostShape, sshSchema } from "../../plan/ssh";
import { valueOf } from "../../value-of";
import { withoutBundle } from "../bundle";
import type { Host, Step, StepResource } from "../host";
import { encodePayload } from "../payload";
import { bundled, bundledUndo, standalone } from "./command-line";
import { Installation } from "./installation";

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
  readonly #usesAgent: boolean;

  constructor(args: SshHostArgs) {
    const plan = pulumi
      .output(args)
      .apply((given) => planSshHost(parseOrRefuse(argsSchema, given, ["SshHost", given.address])));
    this.access = pulumi.secret(plan.access);
    // A preview that lacks the key must still learn the address.
    this.address = pulumi.output(args.address).apply((given) => given.trim());
    this.logins = pulumi.unsecret(plan.logins);
    this.#usesAgent = args.privateKey === undefined;
  }

  run(name: string, step: Step, opts?: pulumi.CustomResourceOptions): StepResource {
    if (step.bundle !== "installs") return this.command(name, step, opts);
    const installed = this.install(name.replace(/(-prepare)?$/, "-install"), step, opts);
    const stdin = pulumi
      .secret(step.settings ?? {})
      .apply(({ CLUSTER_ID = "", NODE_NAME = "" }) => encodePayload({ CLUSTER_ID, NODE_NAME }));
    // The reset, and nothing else. It has the name under which 0.1.0 did both: with any other, one version or the other
    // would delete it, and so wipe the host.
    return new Command(
      name,
      { ...this.commandArgs(step, stdin), delete: undoCommand(step) },
      { ...opts, dependsOn: installed },
    );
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

  private install(name: string, step: Step, opts?: pulumi.CustomResourceOptions): pulumi.Resource {
    // Of an agent's keys, only the command provider can use certificates and security keys.
    if (this.#usesAgent) return this.command(name, { ...step, undo: undefined }, opts);
    const { script, deadlineSeconds } = step;
    const stdin = pulumi
      .secret([step.settings, step.files] as const)
      .apply(([settings, files]) => encodePayload(settings, withoutBundle(files)));
    return new Installation(name, { access: this.access, script, deadlineSeconds, stdin }, opts);
  }

  private command(name: string, step: Step, opts?: pulumi.CustomResourceOptions): StepResource {
    const payload = pulumi
      .secret([step.settings, step.files] as const)
      .apply(([settings, files]) => encodePayload(settings, files));
    const { script, deadlineSeconds, bundle: use } = step;
    const create = use === "uses" ? bundled(script, deadlineSeconds) : standalone(script, deadlineSeconds, use);
    const resource = new Command(
      name,
      { ...this.commandArgs(step, payload), create, delete: undoCommand(step) },
      pulumi.mergeOptions(opts, { ignoreChanges: step.once ? ["*"] : [] }),
    );
    const hasRun = async (): Promise<boolean> => {
      const [sent, stored, printed] = await Promise.all(
        [payload, resource.stdin, resource.stdout].map(valueOf<unknown>),
      );
      return printed !== undefined && stored === sent;
    };
    return Object.assign(resource, { hasRun });
  }

  private commandArgs(step: Step, stdin: pulumi.Output<string>): CommandArgs {
    return {
      connection: this.connection(step.afterReboot ? dialErrorLimits.afterReboot : dialErrorLimits.usual),
      stdin,
      addPreviousOutputInEnv: false,
      logging: "stderr",
    };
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

function undoCommand({ undo, bundle: use, deadlineSeconds }: Step): pulumi.Input<string> | undefined {
  if (undo === undefined) return undefined;
  const commandLine = use ? bundledUndo : standalone;
  if (typeof undo === "string") return commandLine(undo, deadlineSeconds);
  return pulumi.output(undo).apply((script) => (script && commandLine(script, deadlineSeconds)) as string);
}
