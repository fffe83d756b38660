import { randomBytes } from "node:crypto";
import os from "node:os";
import path from "node:path";
import readline from "node:readline/promises";
import { Command } from "commander";
import type { HostAccess } from "../components/plan/inventory";
import { examineBackup } from "./backup-check";
import { type Manifest, SNAPSHOT } from "./backup-file";
import { identityOption } from "./backup-options";
import { storedResources } from "./backup-state";
import { projectRemotes, type RemoteFactory, withRemote } from "./remote";
import { withScratchFolder } from "./scratch";
import { findStack, pulumiOutput, type Stack, type StackOptions, withStackOptions } from "./stack";

/** Where the step that founds the cluster looks for a snapshot. */
const SNAPSHOT_ON_HOST = "/var/lib/bulkhead/restore.db";

export interface RestoreOptions {
  /** Asked once, after the preview and before any change. */
  confirm(): Promise<boolean>;
  /** For `pulumi preview` and `pulumi up`. */
  pulumiArgs?: string[];
  /** The files that hold private keys for an encrypted backup. */
  identity?: string[];
  open?: RemoteFactory;
}

interface Target {
  restoredFrom: string;
  node: string;
  access: HostAccess;
}

/** The stack's outputs may date from before the loss, so the cluster records the host that awaits the snapshot. */
async function findTarget(stack: Stack, token: string): Promise<Target | undefined> {
  return (await storedResources<Target>(stack)).find(
    ({ type, outputs }) => type === "bulkhead:index:RestoreTarget" && outputs?.restoredFrom === token,
  )?.outputs;
}

/**
 * Sets `restoredFrom` to the snapshot's digest and a suffix, and leaves it set only if the preview passes and the user
 * agrees. A retry keeps its value. When one backup serves again after another loss, the old value fails the preview.
 */
async function propose(
  stack: Stack,
  manifest: Manifest,
  { confirm, pulumiArgs = [] }: RestoreOptions,
): Promise<string> {
  const digest = manifest.snapshot.sha256.slice(0, 16);
  const preview = ["preview", ...pulumiArgs];
  const current = await stack.run(["config", "get", "restoredFrom"]);
  const before = current.exitCode === 0 ? current.stdout.trim() : undefined;
  const isRetry = before?.startsWith(digest) && (await stack.run(preview)).exitCode === 0;
  const token = before && isRetry ? before : digest + randomBytes(4).toString("hex");

  // Pulumi takes a long run of hex for a secret unless told otherwise.
  const set = (value?: string): Promise<string> =>
    pulumiOutput(
      stack,
      value ? ["config", "set", "--plaintext", "restoredFrom", value] : ["config", "rm", "restoredFrom"],
    );
  await set(token);
  try {
    const { exitCode } = await stack.run(preview, { inherit: true });
    if (exitCode !== 0) throw new Error("The preview failed, as shown above. Nothing was changed.");
    if (!(await confirm())) throw new Error("Nothing was changed.");
    return token;
  } catch (error) {
    await set(before);
    throw error;
  }
}

/** Founds the cluster again from `file`, on the control planes that the stack's config now declares. Safe to repeat. */
export async function restore(stack: Stack, file: string, options: RestoreOptions): Promise<void> {
  const up = ["up", "--yes", "--skip-preview", ...(options.pulumiArgs ?? [])];
  await withScratchFolder(os.tmpdir(), async (folder) => {
    const { manifest, faults, notes } = await examineBackup(stack, file, folder, options.identity);
    for (const fault of faults) console.warn(`Warning: ${fault}`);
    for (const note of notes) console.log(note);
    console.log(`Restoring the cluster as it was at ${manifest.createdAt}. Later changes will be lost.`);
    const token = await propose(stack, manifest, options);

    // This `up` makes the new hosts and then stops for want of the snapshot, so its failure is expected.
    console.log("Preparing the new control planes...");
    const prepared = await stack.run(up);
    const target = await findTarget(stack, token);
    if (!target) throw new Error(`${prepared.all}\nThe new hosts are not ready. Mend the above, then restore again.`);
    if (prepared.exitCode === 0) {
      return console.log(`${target.node} was founded from this backup by an earlier run, so its data stays as it is.`);
    }

    console.log(`Sending the snapshot to ${target.node}...`);
    await withRemote(
      target.access,
      (remote) => remote.upload(SNAPSHOT_ON_HOST, path.join(folder, SNAPSHOT)),
      options.open,
    );
    const { exitCode } = await stack.run(up, { inherit: true });
    if (exitCode !== 0) throw new Error("The restore did not finish. Mend the above, then restore again.");
    // The step deletes the snapshot that it uses, but on a retry it may have run already.
    await withRemote(target.access, (remote) => remote.run(`rm -f ${SNAPSHOT_ON_HOST}`), options.open);
  });
}

async function askUser(): Promise<boolean> {
  const terminal = readline.createInterface({ input: process.stdin, output: process.stdout });
  const declined = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([terminal.question("Restore? [y/N] ").catch(() => ""), declined]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

export function restoreCommand(): Command {
  return withStackOptions(new Command("restore"))
    .description("restore a backup onto new control planes; first mark the old ones lost and add the new ones")
    .argument("<file>", "what `bulkhead backup` or the schedule wrote")
    .argument("[pulumi-args...]", "after --, options for `pulumi preview` and `pulumi up`")
    .addOption(identityOption())
    .option("-y, --yes", "do not ask after the preview")
    .action(
      async (file: string, pulumiArgs: string[], options: StackOptions & { yes?: boolean; identity?: string[] }) => {
        const stack = await findStack(options);
        if (!options.yes && !process.stdin.isTTY) throw new Error("There is no terminal to ask on. Pass --yes.");
        const confirm = async (): Promise<boolean> => options.yes ?? askUser();
        await restore(stack, file, {
          pulumiArgs,
          confirm,
          identity: options.identity,
          open: projectRemotes(options.cwd),
        });
        console.log("Done. Check the cluster with `bulkhead verify`, and commit the stack's config.");
      },
    );
}
