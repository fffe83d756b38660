import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Command } from "commander";
import { declaredHosts, type KnownHost } from "./hosts";
import { projectRemotes, type Remote, withRemote } from "./remote";
import { outputOf } from "./remote/control-plane";
import { withScratchFolder } from "./scratch";
import { findStack, readClusterIfAny, type Stack, type StackOptions, withStackOptions } from "./stack";
import { harmless } from "./terminal";

const folder = "/etc/bulkhead/steps";

async function findHost(stack: Stack, typed: string): Promise<KnownHost> {
  const isIt = ({ name }: KnownHost): boolean => name === typed.trim().toLowerCase();
  const finished = (await readClusterIfAny(stack))?.inventory.nodes.find(isIt);
  if (finished) return finished;
  const declared = await declaredHosts(stack);
  const host = declared.find(isIt);
  if (host) return host;
  throw new Error(`There is no node ${typed}. The stack has: ${declared.map(({ name }) => name).join(", ")}.`);
}

/** The log of one step, or else of the newest. */
export async function readLog(remote: Remote, step?: string): Promise<string> {
  const listed = await outputOf(remote, `ls -t ${folder} 2>/dev/null || true`, {});
  const kept = listed.split(/\s+/).flatMap((file) => /^([a-z-]+)\.log$/.exec(file)?.[1] ?? []);
  if (kept.length === 0) throw new Error("No step has left a log there. A host that was refused is left as it was.");
  const wanted = step?.trim().toLowerCase() ?? kept[0]!;
  if (!kept.includes(wanted)) throw new Error(`There is no log of ${harmless(wanted)}. There are: ${kept.join(", ")}.`);
  // A run's output may be cut short on the way.
  return withScratchFolder(os.tmpdir(), async (scratch) => {
    await remote.download(`${folder}/${wanted}.log`, path.join(scratch, "log"));
    return harmless(fs.readFileSync(path.join(scratch, "log"), "utf8"));
  });
}

export function logsCommand(): Command {
  return withStackOptions(new Command("logs"))
    .description("print the whole log of a node's last step")
    .argument("<node>", "the node's name")
    .argument("[step]", "another step, such as prepare, node or settle")
    .action(async (node: string, step: string | undefined, options: StackOptions) => {
      const { access } = await findHost(await findStack(options), node);
      process.stdout.write(await withRemote(access, (remote) => readLog(remote, step), projectRemotes(options.cwd)));
    });
}
