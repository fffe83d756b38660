// A run that is killed leaves its Run Command behind, and Azure hands that command's secrets to root on the VM.
import type { VirtualMachineRunCommand } from "@azure/arm-compute";
import type { Vm } from "./client";
import { deleteCommand, GRACE_SECONDS } from "./run-command";

export const CLI_TIMEOUT_SECONDS = 1200;

/** 0.1.0 kept a command for each step, with this parameter. */
const isOfStep = ({ name = "", parameters = [] }: VirtualMachineRunCommand): boolean =>
  name.startsWith("bulkhead_step_") || parameters.some((parameter) => parameter.name === "BULKHEAD_STEP_ID");

/** No lock keeps two people from running `bulkhead` at once, so only its age tells. */
const isAbandonedByCli = ({ name = "" }: VirtualMachineRunCommand): boolean =>
  Date.now() - Number(/^bulkhead_cli_(\d+)_/.exec(name)?.[1]) > (CLI_TIMEOUT_SECONDS + GRACE_SECONDS) * 1000;

async function commandsOn({ client, group, name }: Vm): Promise<VirtualMachineRunCommand[]> {
  const commands = [];
  for await (const command of client.virtualMachineRunCommands.listByVirtualMachine(group, name))
    commands.push(command);
  return commands;
}

/** An `up` holds the stack's lock, so every step's command that it finds is a leftover. */
export async function removeLeftovers(vm: Vm, { ofSteps }: { ofSteps: boolean }): Promise<void> {
  for (const command of await commandsOn(vm)) {
    if (isAbandonedByCli(command) || (ofSteps && isOfStep(command))) await deleteCommand(vm, command.name!);
  }
}

/** The names of the steps' commands that are no longer running. */
export async function endedSteps(vm: Vm): Promise<string[]> {
  return (await commandsOn(vm))
    .filter((command) => isOfStep(command) && !["Creating", "Deleting"].includes(command.provisioningState ?? ""))
    .map(({ name }) => name!);
}
