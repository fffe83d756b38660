import type * as pulumi from "@pulumi/pulumi";
import type { HostAccess, SshLogin } from "../plan/inventory";

/** Work for one host. It reports success or failure and nothing else, and is safe to repeat and to run late. */
export interface Step {
  /** Names the step on its host, for life: lower-case letters, digits and underscores. */
  id: string;
  /** Bash text. It holds no values, so a policy can read it at the first preview. */
  script: string;
  /** The script's environment variables. */
  settings?: pulumi.Input<Record<string, string>>;
  /** Files that the script finds in its working directory, which is on tmpfs and goes when the script ends. */
  files?: pulumi.Input<Record<string, string>>;
  deadlineSeconds: number;
  /** Bash text to run, with the same settings and files, when the step is deleted. Not every host can. */
  undo?: pulumi.Input<string | undefined>;
  /** Runs once: later changes to the step or its host are ignored. */
  once?: boolean;
  /** The step before this one may have rebooted the host. */
  afterReboot?: boolean;
  /**
   * A host may ignore this, since `files` and `script` are whole without it. The step that installs Bulkhead's scripts
   * has them among its files; one that uses them runs after it, so the host holds the step runner too.
   */
  bundle?: "installs" | "uses";
}

export interface StepResource extends pulumi.Resource {
  /** Whether the step has run with the inputs of this `up`. It has not if it was excluded, or failed and Pulumi went on. */
  readonly hasRun?: () => Promise<boolean>;
}

/** A machine that runs steps as root. */
export interface Host {
  /** The IPv4 address at which other nodes reach it. */
  readonly address: pulumi.Output<string>;
  /** How the `bulkhead` command reaches it. */
  readonly access: pulumi.Output<HostAccess>;
  /** The SSH logins that `run` relies on, a bastion's included. */
  readonly logins: pulumi.Output<SshLogin[]>;
  run(name: string, step: Step, opts?: pulumi.CustomResourceOptions): StepResource;
  /** As `run`, for a host that is lost: the resource that it declares contacts nothing, even if it is new. */
  skip?(name: string, step: Step, opts?: pulumi.CustomResourceOptions): pulumi.Resource;
  /** Whether a step could start on it now. A host that cannot tell is taken to be up. */
  answers?(): Promise<boolean>;
}
