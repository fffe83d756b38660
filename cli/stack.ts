import fs from "node:fs";
import path from "node:path";
import type { Command } from "commander";
import { packageRoot } from "../components/package-files";
import type { Inventory } from "../components/plan/inventory";
import { findLab } from "./lab";
import { type NamedStack, NoPulumiError, ownStack, pulumiOutput, type Stack } from "./pulumi";
import { findProjectFile } from "./report/project";

export { pulumiOutput, type PulumiResult, type Stack } from "./pulumi";

export interface StackOptions {
  stack?: string;
  cwd?: string;
}

export interface ClusterOutputs {
  inventory: Inventory;
  kubeconfig: string;
}

/** The stack that `npm start` makes. */
const LAB_STACK = "lab";

export function withStackOptions(command: Command): Command {
  return command
    .option("-s, --stack <name>", "the Pulumi stack (default: the selected one)")
    .option("-C, --cwd <dir>", "the folder of the Pulumi project");
}

/** On standard error, since standard output may be JSON or a kubeconfig. */
export function announceStack(name: string, where: string): void {
  console.error(`Stack: ${name} (${where})`);
}

/**
 * The stack that was named, else the one that Pulumi has selected, else the lab's. Says which. The name is settled here,
 * so a `pulumi stack select` in another terminal cannot turn a command that is running to another stack.
 */
export async function findStack({ stack, cwd }: StackOptions): Promise<NamedStack> {
  if (cwd !== undefined && !fs.existsSync(cwd)) throw new Error(`--cwd: there is no folder ${cwd}.`);
  const projectFile = findProjectFile(cwd ?? ".");
  const project = projectFile && path.dirname(projectFile);
  // The lab's stacks run this checkout's program, so they never answer for another project.
  const lab = cwd === undefined && (project ?? packageRoot) === packageRoot ? findLab() : undefined;
  const named = stack ?? (process.env.PULUMI_STACK || undefined);
  const labName = named ?? LAB_STACK;
  const isInLab = lab?.hasStack(labName) ?? false;

  const name = named ?? (project && (await selectedStack(project, { optional: isInLab })));
  if (lab && isInLab && (named !== undefined || name === undefined)) {
    announceStack(labName, "in the lab");
    return lab.openStack(labName);
  }
  if (name === undefined) {
    throw new Error(
      project
        ? "No stack is selected. Run `pulumi stack select`, or pass --stack."
        : "There is no Pulumi.yaml here or above. Name the project's folder with --cwd.",
    );
  }
  announceStack(name, project ?? "no project here");
  return { name, ...ownStack({ stack: name, cwd }) };
}

/**
 * With `optional`, someone who has no Pulumi or has not logged in has selected nothing. Any other failure stands: a
 * backend that is down must not send a command to the lab.
 */
async function selectedStack(project: string, { optional }: { optional: boolean }): Promise<string | undefined> {
  try {
    // Unlike `stack --show-name`, this keeps the organisation in the name.
    const listed = await pulumiOutput(ownStack({ cwd: project }), ["stack", "ls", "--json", "--non-interactive"]);
    return (JSON.parse(listed) as { name: string; current: boolean }[]).find(({ current }) => current)?.name;
  } catch (error) {
    const isUnused = error instanceof NoPulumiError || /PULUMI_ACCESS_TOKEN must be set/.test(String(error));
    if (optional && isUnused) return undefined;
    throw error;
  }
}

export async function readClusterIfAny(stack: Stack): Promise<ClusterOutputs | undefined> {
  const printed = await pulumiOutput(stack, ["stack", "output", "--json", "--show-secrets"]);
  const { inventory, kubeconfig } = JSON.parse(printed) as Partial<ClusterOutputs>;
  return Array.isArray(inventory?.nodes) && typeof kubeconfig === "string" ? { inventory, kubeconfig } : undefined;
}

export async function readCluster(stack: Stack): Promise<ClusterOutputs> {
  const outputs = await readClusterIfAny(stack);
  if (!outputs) {
    throw new Error(
      "The stack has no `inventory` and `kubeconfig` outputs. Let `pulumi up` finish once; " +
        "a program of your own must export both from its Cluster.",
    );
  }
  return outputs;
}
