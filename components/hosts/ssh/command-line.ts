import { bundleFolder } from "../bundle";
import type { Step } from "../host";
import { runnerAndScript } from "../runner";
import { readScript } from "../scripts";

// Each is the same text for every login, so that it is known at preview even when the user's name is not.

const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;
const asRoot = (text: string): string => `${readScript("as-root.sh")}\nas_root bash -c ${quote(text)}`;

/** Brings the runner along, so it needs nothing on the host. */
export function standalone(script: string, deadlineSeconds: number, use?: Step["bundle"]): string {
  const [runner, text] = runnerAndScript(script, use);
  return `${asRoot(runner)} bulkhead ${deadlineSeconds} ${quote(text)}`;
}

const supervised = (script: string, deadlineSeconds: number, otherwise: string): string =>
  asRoot(`source ${bundleFolder}/supervise.sh ${deadlineSeconds} || ${otherwise}\n${script}`);

/** Uses the runner in the host's bundle. */
export function bundled(script: string, deadlineSeconds: number): string {
  const advice =
    "This host is not prepared. If it was re-imaged, raise its incarnation; if not, set a new repair value.";
  return supervised(script, deadlineSeconds, `{ echo "bulkhead: ${advice}" >&2; exit 1; }`);
}

/** A host without the bundle has been reset or re-imaged, and has nothing to undo. */
export const bundledUndo = (script: string, deadlineSeconds: number): string =>
  supervised(script, deadlineSeconds, "exit 0");
