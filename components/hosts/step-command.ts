import * as pulumi from "@pulumi/pulumi";
import type { Step } from "./host";
import { encodePayload } from "./payload";
import { runnerCommand } from "./runner";

/** A step as any transport can run it. The commands hold no values, and need nothing of Bulkhead's on the host. */
export interface StepCommand {
  /** For a shell that runs as root on the host. It exits with 0 only if the step succeeded. */
  command: string;
  /** As `command`, to run when the step is deleted. Most steps have none. */
  undo: pulumi.Output<string | undefined>;
  /** The standard input of both: one line of base64 with the step's settings and files. Secret. */
  stdin: pulumi.Output<string>;
}

export function stepCommand({ script, undo, settings, files, deadlineSeconds, bundle }: Step): StepCommand {
  return {
    command: runnerCommand(script, deadlineSeconds, bundle),
    undo: pulumi.output(undo).apply((text) => (text === undefined ? undefined : runnerCommand(text, deadlineSeconds))),
    stdin: pulumi.secret([settings, files] as const).apply((values) => encodePayload(...values)),
  };
}
