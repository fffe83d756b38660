// Runs in Pulumi's dynamic provider, not in the program.
import { setTimeout as sleep } from "node:timers/promises";
import { quote } from "shell-quote";
import { bundle } from "../../hosts/bundle";
import type { Step } from "../../hosts/host";
import { addFiles } from "../../hosts/payload";
import { runnerCommand, withoutStages } from "../../hosts/runner";
import { readScript } from "../../hosts/scripts";
import { vmWithId } from "./client";
import type { LoginSettings } from "./login";
import { deleteMachine } from "./machine";
import { runCommand } from "./run-command";

const MAX_TIMEOUT_SECONDS = 90 * 60;

export interface Target {
  vmId: string;
  login: LoginSettings;
}

export interface StepRun extends Target, Pick<Step, "script" | "deadlineSeconds" | "bundle"> {
  /** The payload, without the bundle's files. */
  stdin: string;
  /** How long to wait before sending it. */
  pauseSeconds: number;
}

/** The bundle is no secret, and goes in the script: Azure states no limit for a parameter, so that one stays small. */
export function scriptOf({ script, deadlineSeconds, bundle: use }: StepRun): string {
  return [
    "#!/bin/bash",
    `public_files=${use === "installs" ? addFiles("", bundle().files) : ""}`,
    readScript("azure/run-command.sh"),
    quote(["bash", "-c", readScript("azure/forget.sh")]),
    runnerCommand(script, deadlineSeconds, use),
  ].join("\n");
}

export async function runStep(step: StepRun): Promise<void> {
  const vm = await vmWithId(step.vmId, step.login);
  await sleep(step.pauseSeconds * 1000);
  const {
    exitCode,
    stdout,
    stderr = "",
  } = await runCommand(vm, {
    sender: "step",
    script: scriptOf(step),
    secrets: { BULKHEAD_PAYLOAD: step.stdin },
    // The runner may wait one deadline for its lock. It has to be the one to end the step, and to say why.
    timeoutSeconds: Math.min(2 * step.deadlineSeconds + 60, MAX_TIMEOUT_SECONDS),
  });
  const printed = withoutStages(stderr);
  if (exitCode !== 0)
    throw new Error(`The step on ${vm.name} ended with status ${exitCode}.\n${stdout}${printed}`.trim());
  // Pulumi shows what a provider prints, and these are the survey's warnings.
  if (step.bundle === "installs") process.stderr.write(printed);
}

export async function releaseMachine({ vmId, login }: Target): Promise<void> {
  await deleteMachine(await vmWithId(vmId, login));
}

export const pause = ({ seconds }: { seconds: number }): Promise<void> => sleep(seconds * 1000);
