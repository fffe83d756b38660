// The Pulumi program's half: one dynamic resource for each step.
import * as pulumi from "@pulumi/pulumi";
import { type Host, type HostAccess, type SshLogin, type Step, stepCommand } from "bulkhead";
import { exec } from "./exec";

interface StepInputs {
  instance: string;
  command?: string;
  undo?: string;
  stdin?: string;
  afterReboot?: boolean;
}

const REBOOTED = "[ ! -e /run/bulkhead-rebooting ] && systemctl -q is-active multi-user.target";

async function waitForReboot(instance: string): Promise<void> {
  const deadline = Date.now() + 10 * 60_000;
  while ((await exec(instance, ["sh", "-c", REBOOTED])).exitCode !== 0) {
    if (Date.now() > deadline) throw new Error(`${instance} did not come back from its reboot.`);
    await new Promise((resolve) => setTimeout(resolve, 2000));
  }
}

async function runCommand({ instance, stdin }: StepInputs, command?: string): Promise<void> {
  if (!command) return;
  const { exitCode, stderr } = await exec(instance, ["sh", "-c", command], { stdin });
  if (exitCode !== 0) throw new Error(`The step failed on ${instance}:\n${stderr}`);
}

async function apply(inputs: StepInputs): Promise<{ id: string; outs: StepInputs }> {
  if (inputs.afterReboot) await waitForReboot(inputs.instance);
  await runCommand(inputs, inputs.command);
  return { id: inputs.instance, outs: inputs };
}

/** A changed step is updated and never replaced, because deleting one runs its undo, which may wipe the host. */
const provider: pulumi.dynamic.ResourceProvider = {
  create: (inputs) => apply(inputs),
  update: (_id, _olds, news) => apply(news),
  delete: (_id, olds) => runCommand(olds, olds.undo),
};

class IncusStep extends pulumi.dynamic.Resource {
  constructor(name: string, inputs: pulumi.Inputs, opts?: pulumi.CustomResourceOptions) {
    super(provider, name, inputs, pulumi.mergeOptions(opts, { additionalSecretOutputs: ["stdin"] }));
  }
}

export class IncusHost implements Host {
  readonly address: pulumi.Output<string>;
  readonly access: pulumi.Output<HostAccess>;
  readonly logins = pulumi.output<SshLogin[]>([]);

  constructor(
    private readonly instance: pulumi.Input<string>,
    address: pulumi.Input<string>,
  ) {
    this.address = pulumi.output(address);
    this.access = pulumi.output<HostAccess>({ kind: "incus", instance });
  }

  run(name: string, step: Step, opts?: pulumi.CustomResourceOptions): pulumi.Resource {
    const inputs = { instance: this.instance, ...stepCommand(step), afterReboot: step.afterReboot };
    return new IncusStep(name, inputs, pulumi.mergeOptions(opts, { ignoreChanges: step.once ? ["*"] : [] }));
  }

  skip(name: string, _step: Step, opts?: pulumi.CustomResourceOptions): pulumi.Resource {
    return new IncusStep(name, { instance: this.instance }, opts);
  }
}
