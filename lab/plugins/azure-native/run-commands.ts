import { isDeepStrictEqual } from "node:util";
import { withLock } from "../../setup/lock";
import { inGuest, isRunning } from "./guest";
import { all, AzureError, drop, type Entry, get, parentOf, save } from "./store";

const MAX_COMMANDS = 25;

type RunCommand = Entry<"runCommand">;

export interface InstanceView {
  executionState: "Succeeded" | "Failed";
  exitCode: number;
  output: string;
  error: string;
}

async function runningVmOf(command: RunCommand): Promise<{ id: string; host: string; thumbprint: string }> {
  const { id, hidden } = get(parentOf(command.id));
  const vm = { id, host: String(hidden.host), thumbprint: String(hidden.thumbprint) };
  if (await isRunning(vm.host)) return vm;
  throw new AzureError(
    "Conflict",
    "OperationNotAllowed",
    "Cannot modify extensions in the VM when the VM is not running.",
  );
}

function deliver(vm: { id: string; host: string }): Promise<void> {
  return withLock(`azure-agent-${vm.host}`, async () => {
    const lines = all("runCommand", vm.id).map(
      ({ inputs, hidden }) => `${inputs.runCommandName}.${hidden.sequence} ${hidden.settings}\n`,
    );
    await inGuest(vm.host, "deliver.sh", [], lines.join(""));
  });
}

/**
 * Where Azure's behaviour is not known, this takes the less helpful: only a change to the public part runs again, and
 * a command that has failed holds up the next.
 */
export async function putRunCommand(command: RunCommand, old?: RunCommand): Promise<void> {
  const vm = await runningVmOf(command);
  if (!old && all("runCommand", vm.id).length >= MAX_COMMANDS) {
    throw new AzureError("Bad Request", "BadRequest", `A VM can have at most ${MAX_COMMANDS} managed Run Commands.`);
  }
  const failed = all("runCommand", vm.id).find(
    ({ id, outputs }) => id !== command.id && outputs.provisioningState === "Failed",
  );
  if (failed)
    throw new AzureError("Conflict", "VMExtensionProvisioningError", `${failed.inputs.runCommandName} has failed.`);
  const publicPart = ({ inputs: { source, parameters, timeoutInSeconds } }: RunCommand): object => ({
    source,
    parameters,
    timeoutInSeconds,
  });
  if (!old || !isDeepStrictEqual(publicPart(old), publicPart(command))) {
    const { protectedParameters, runCommandName } = command.inputs;
    const handlerSettings = {
      publicSettings: publicPart(command),
      protectedSettings: await inGuest(vm.host, "seal.sh", [vm.thumbprint], JSON.stringify({ protectedParameters })),
      protectedSettingsCertThumbprint: vm.thumbprint,
    };
    const sequence = old ? Number(old.hidden.sequence) + 1 : 0;
    command.hidden = { sequence, settings: JSON.stringify({ runtimeSettings: [{ handlerSettings }] }) };
    save({ ...command, outputs: { provisioningState: "Creating" } });
    await deliver(vm);
    const status = await inGuest(vm.host, "handle.sh", [runCommandName, String(sequence)]).then(
      (json) => JSON.parse(json) as Omit<InstanceView, "executionState">,
      (error: Error) => ({ exitCode: -1, output: "", error: error.message }),
    );
    command.hidden.instanceView = { executionState: status.exitCode === 0 ? "Succeeded" : "Failed", ...status };
  }

  const view = command.hidden.instanceView as InstanceView | undefined;
  if (view?.exitCode !== 0 && command.inputs.treatFailureAsDeploymentFailure) {
    command.outputs.provisioningState = "Failed";
    command.hidden.failure = `The script ended with status ${view?.exitCode}.\n${view?.output}\n${view?.error}`;
  }
}

/** Runs nothing, and ends a script that is running. */
export async function removeRunCommand(command: RunCommand): Promise<void> {
  const vm = await runningVmOf(command);
  drop(command.id);
  await deliver(vm);
}
