import { quote } from "shell-quote";
import { bundleFolder } from "./bundle";
import type { Step } from "./host";
import { readScript } from "./scripts";

type Use = Step["bundle"];

/** The runner ends by calling scrub.sh, which a host lacks until its first `prepare` is well along. */
const withoutMissingScrub = (runner: string): string =>
  `set -o pipefail\n(\n${runner}\n) 2>&1 | sed -u /scrub.sh:.No.such/d >&2`;

/**
 * The runner and the script to give it, for a command that brings both along. A cluster's steps are recorded. Any other
 * keeps its text from release to release, since a change would run it again.
 */
export function runnerAndScript(script: string, use?: Use): [runner: string, script: string] {
  const runner = readScript("run-step.sh");
  if (use === "installs") return [withoutMissingScrub(runner), `source ./record-step.sh\n${script}`];
  return [runner, use === "uses" ? `source ${bundleFolder}/record-step.sh\n${script}` : script];
}

/** For a shell that runs as root on the host. */
export function runnerCommand(script: string, deadlineSeconds: number, use?: Use): string {
  const [runner, text] = runnerAndScript(script, use);
  return quote(["bash", "-c", runner, "bulkhead", String(deadlineSeconds), text]);
}

/** As record-step.sh tells of one. */
export const isStage = (line: string): boolean => /^\[[a-z0-9.-]+\] [a-z0-9 .-]+$/.test(line);

export const withoutStages = (printed: string): string =>
  printed
    .split("\n")
    .filter((line) => !isStage(line))
    .join("\n");
