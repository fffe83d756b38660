import type { VirtualMachineRunCommand } from "@azure/arm-compute";
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { RunResult } from "../../hosts/remote";
import { polling, type Vm } from "./client";

/** Beyond the script's own time: for the agent of a VM that is starting, and for its report. */
export const GRACE_SECONDS = 600;

export interface Command {
  /** What sent it. Its name starts with this and goes on with the time. */
  sender: "step" | "cli";
  script: string;
  /** The script's environment. Readers of the VM in Azure see the script and its output, but not these. */
  secrets: Record<string, string>;
  timeoutSeconds: number;
}

function resultOf({ provisioningState, instanceView: view }: VirtualMachineRunCommand): RunResult | undefined {
  const state = view?.executionState ?? "Pending";
  // The handler's own failures have negative codes, and its placeholder status has the code 0 in state Unknown.
  if (["Succeeded", "Failed"].includes(state) && view?.exitCode !== undefined && view.exitCode >= 0) {
    if ((state === "Succeeded") === (view.exitCode === 0)) {
      return { exitCode: view.exitCode, stdout: view.output ?? "", stderr: view.error ?? "" };
    }
  }
  if (["Pending", "Running", "Unknown"].includes(state) && provisioningState !== "Failed") return undefined;
  throw new Error(`The script did not run to its end (${state}). ${view?.executionMessage ?? ""}`.trim());
}

/**
 * Azure cancels a VM's operation when another overtakes it, as the detaching of a disk does during a drain. What it
 * asked for still stands. The SDK tells this only by its message.
 */
async function wasOvertaken(operation: Promise<unknown>): Promise<boolean> {
  try {
    await operation;
    return false;
  } catch (error) {
    if ((error as Error).message === "Operation was canceled") return true;
    throw error;
  }
}

async function execute(vm: Vm, name: string, { script, secrets, timeoutSeconds }: Command): Promise<RunResult> {
  const { client, group } = vm;
  const abortSignal = AbortSignal.timeout((timeoutSeconds + GRACE_SECONDS) * 1000);
  const command = {
    location: (await client.virtualMachines.get(group, vm.name)).location,
    source: { script },
    protectedParameters: Object.entries(secrets).flatMap(([name, value]) => (value === "" ? [] : { name, value })),
    asyncExecution: false,
    // The exit code says how it went. A command in the state Failed may hold up the VM's next.
    treatFailureAsDeploymentFailure: false,
    timeoutInSeconds: timeoutSeconds,
  };
  const commands = client.virtualMachineRunCommands;
  try {
    await wasOvertaken(commands.beginCreateOrUpdateAndWait(group, vm.name, name, command, { ...polling, abortSignal }));
    for (;;) {
      const read = await commands.getByVirtualMachine(group, vm.name, name, { expand: "instanceView", abortSignal });
      const result = resultOf(read);
      if (result) return result;
      await sleep(polling.updateIntervalInMs);
    }
  } catch (error) {
    throw abortSignal.aborted ? new Error("It gave no result in time. Check that the VM's agent is running.") : error;
  }
}

export async function deleteCommand({ client, group, name: vmName }: Vm, name: string): Promise<void> {
  const abortSignal = AbortSignal.timeout(GRACE_SECONDS * 1000);
  const commands = client.virtualMachineRunCommands;
  while (await wasOvertaken(commands.beginDeleteAndWait(group, vmName, name, { ...polling, abortSignal })));
}

/** Creates a managed Run Command, waits for it and deletes it, whatever became of it. A script that fails is a result. */
export async function runCommand(vm: Vm, command: Command): Promise<RunResult> {
  // Azure pastes the value of a nameless parameter into a shell command.
  const misnamed = Object.keys(command.secrets).find((name) => !/^[A-Za-z_]\w*$/.test(name));
  if (misnamed !== undefined) throw new Error(`A setting cannot be named ${JSON.stringify(misnamed)}.`);
  // The agent skips a name that it has seen before, even after a delete.
  const name = `bulkhead_${command.sender}_${Date.now()}_${randomBytes(3).toString("hex")}`;
  const [ran] = await Promise.allSettled([execute(vm, name, command)]);
  const [deleted] = await Promise.allSettled([deleteCommand(vm, name)]);
  // The SDK's errors carry the request, secrets included, so only their message is passed on.
  if (ran.status === "rejected") throw new Error(`Run Command on ${vm.name} failed: ${ran.reason.message}`);
  if (deleted.status === "rejected") {
    throw new Error(`The Run Command ${name} stays on ${vm.name} until the next \`up\`: ${deleted.reason.message}`);
  }
  return ran.value;
}
