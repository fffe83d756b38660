import * as compute from "@pulumi/azure-native/compute";
import * as pulumi from "@pulumi/pulumi";
import { quote } from "shell-quote";
import type { HostAccess, SshLogin } from "../plan/inventory";
import { ConfigError } from "../plan/problems";
import type { Host, Step } from "../hosts/host";
import { readScript } from "../hosts/scripts";
import { stepCommand } from "../hosts/step-command";
import type { AzureAccess } from "./plan/access";
import { REBOOT_DELAY_SECONDS, RebootPause } from "./reboot-pause";

/** Azure allows 25. The rest are for the `bulkhead` command and for what an interrupted `up` leaves behind. */
const MAX_STEPS = 21;
/** Linux takes 128 KiB in one environment variable, and Azure states no limit. */
const MAX_PAYLOAD_BYTES = 120 * 1024;
const MAX_TIMEOUT_SECONDS = 90 * 60;

export interface AzureHostArgs {
  vm: compute.VirtualMachine;
  resourceGroupName: pulumi.Input<string>;
  location: pulumi.Input<string>;
  /** The VM's static private address. */
  address: pulumi.Input<string>;
  /** A storage account with a container named `transfer`, for backups and restores. */
  transferAccountId: pulumi.Input<string>;
}

function scriptOf(command: string): string {
  const forget = quote(["forget_settings", readScript("azure/forget.sh")]);
  return ["#!/bin/bash", readScript("azure/run-command.sh"), forget, command].join("\n");
}

function checkSize(name: string, payload: string): string {
  if (payload.length <= MAX_PAYLOAD_BYTES) return payload;
  const message = `Carries ${payload.length} bytes, and a Run Command takes ${MAX_PAYLOAD_BYTES}. Shorten its settings or keys.`;
  throw new ConfigError([{ key: name, message }]);
}

/** Only where a reboot can be asked for: a new setting would replace any other step, and so run it again. */
function withRebootDelay(step: Step): Step {
  const settings = pulumi
    .output(step.settings)
    .apply((given = {}) => ("REBOOT" in given ? { ...given, REBOOT_DELAY: String(REBOOT_DELAY_SECONDS) } : given));
  return { ...step, settings };
}

/**
 * Runs steps as managed Run Commands, so it needs no key and no open port.
 *
 * Azure may ignore an update that repeats a failed command or changes only its secrets, and the agent skips a name
 * that it has seen. So no command is ever updated: a step that changed or failed is deleted, which runs nothing, and
 * created again under a new name.
 */
export class AzureHost implements Host {
  readonly address: pulumi.Output<string>;
  readonly access: pulumi.Output<HostAccess>;
  readonly logins = pulumi.output<SshLogin[]>([]);
  private readonly commands: pulumi.Resource[] = [];

  constructor(private readonly args: AzureHostArgs) {
    this.address = pulumi.output(args.address);
    const access: pulumi.Output<AzureAccess> = pulumi.output({
      kind: "azure" as const,
      vmId: args.vm.id,
      transferAccountId: args.transferAccountId,
    });
    this.access = pulumi.output<HostAccess>(access);
  }

  run(name: string, step: Step, opts: pulumi.CustomResourceOptions = {}): pulumi.Resource {
    if (this.commands.length === MAX_STEPS) {
      const message = `A VM takes ${MAX_STEPS} steps, and ${name} is one too many. Declare fewer AuthorizedKeys on it.`;
      throw new ConfigError([{ key: name, message }]);
    }
    const { vm, resourceGroupName, location } = this.args;
    const frozen = ["resourceGroupName", "location", "vmName", "source", "protectedParameters", "timeoutInSeconds"];
    const { parent, dependsOn } = opts;
    const pause = step.afterReboot ? [new RebootPause(`${name}-pause`, step.settings, { parent, dependsOn })] : [];
    const { command, stdin } = stepCommand(withRebootDelay(step));
    const payload = stdin.apply((text) => checkSize(name, text));
    const resource = new compute.VirtualMachineRunCommandByVirtualMachine(
      name,
      {
        resourceGroupName,
        location,
        vmName: vm.name,
        runCommandName: `${step.id}_${Date.now().toString(36)}`,
        source: { script: scriptOf(command) },
        // No script reads this. It makes a new id run even a frozen step.
        parameters: [{ name: "BULKHEAD_STEP_ID", value: step.id }],
        protectedParameters: pulumi.secret([{ name: "BULKHEAD_PAYLOAD", value: payload }]),
        asyncExecution: false,
        treatFailureAsDeploymentFailure: true,
        // The runner may wait one deadline for its lock. It has to be the one to end the step, and to say why.
        timeoutInSeconds: Math.min(2 * step.deadlineSeconds + 60, MAX_TIMEOUT_SECONDS),
      },
      pulumi.mergeOptions(opts, {
        // A replacement takes the inputs of the day, ignored ones included. "*" also matches a failed create.
        ignoreChanges: ["runCommandName", ...(step.once ? frozen : [])],
        replaceOnChanges: ["*"],
        deleteBeforeReplace: true,
        protect: false,
        // A stopped VM refuses to have its commands deleted.
        deletedWith: vm,
        // A VM may refuse two commands at once.
        dependsOn: [...this.commands.slice(-1), ...pause],
      }),
    );
    this.commands.push(resource);
    return resource;
  }
}
