import fs from "node:fs";
import type { Command } from "commander";
import execa from "execa";
import type { Inventory } from "../components/plan/inventory";
import { LabStack } from "../lab/pulumi";

export interface StackOptions {
  stack?: string;
  cwd?: string;
}

export interface PulumiResult {
  exitCode: number;
  stdout: string;
  /** Both output streams. */
  all?: string;
}

export interface Stack {
  /** Runs `pulumi ARGS` on this stack. With `inherit` it talks to the user and nothing is captured. */
  run(args: string[], options?: { inherit?: boolean; env?: Record<string, string> }): Promise<PulumiResult>;
}

export interface ClusterOutputs {
  inventory: Inventory;
  kubeconfig: string;
}

export function withStackOptions(command: Command): Command {
  return command
    .option("-s, --stack <name>", "the Pulumi stack (default: the lab if there is one, else the selected stack)")
    .option("-C, --cwd <dir>", "the folder of the Pulumi project");
}

/** A stack that the caller's own `pulumi` knows. */
export function ownStack({ stack, cwd }: StackOptions): Stack {
  if (cwd !== undefined && !fs.existsSync(cwd)) throw new Error(`--cwd: there is no folder ${cwd}.`);
  return {
    async run(args, { inherit = false, env } = {}) {
      const result = await execa("pulumi", [...args, ...(stack === undefined ? [] : ["--stack", stack])], {
        cwd,
        env,
        stdio: inherit ? "inherit" : "pipe",
        all: true,
        reject: false,
        maxBuffer: Infinity,
      });
      if ("code" in result && result.code === "ENOENT") {
        throw new Error("There is no `pulumi` on the PATH. Install it, or run `npm start` to get the lab's stack.");
      }
      return result;
    },
  };
}

/** A lab stack runs with the lab's tools and state; any other with the caller's `pulumi` and environment. */
export async function findStack(options: StackOptions): Promise<Stack> {
  const name = options.stack ?? "lab";
  return options.cwd === undefined && LabStack.exists(name) ? LabStack.open(name) : ownStack(options);
}

/** Runs `pulumi ARGS` and returns what it printed, or throws what it complained of. */
export async function pulumiOutput(stack: Stack, args: string[]): Promise<string> {
  const { exitCode, stdout, all = "" } = await stack.run(args);
  // Standard output may hold decrypted secrets, so it stays out of the message.
  if (exitCode !== 0) throw new Error(`\`pulumi ${args.join(" ")}\` failed: ${all.replace(stdout, "").trim()}`);
  return stdout;
}

export async function readCluster(stack: Stack): Promise<ClusterOutputs> {
  const printed = await pulumiOutput(stack, ["stack", "output", "--json", "--show-secrets"]);
  const { inventory, kubeconfig } = JSON.parse(printed) as Partial<ClusterOutputs>;
  if (!Array.isArray(inventory?.nodes) || typeof kubeconfig !== "string") {
    throw new Error(
      "The stack has no `inventory` and `kubeconfig` outputs. Let `pulumi up` finish once; " +
        "a program of your own must export both from its Cluster.",
    );
  }
  return { inventory, kubeconfig };
}
