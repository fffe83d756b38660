import { spawn } from "node:child_process";
import type { RunResult } from "bulkhead";

export interface ExecOptions {
  /** Text, or an open file to read from. */
  stdin?: string | number;
  /** An open file to write to, in place of the result's `stdout`. */
  stdout?: number;
  signal?: AbortSignal;
}

/** Runs a program as root on an instance. Pulumi serializes this function, so it uses only Node's own modules. */
export function exec(instance: string, argv: string[], options: ExecOptions = {}): Promise<RunResult> {
  return new Promise((resolve, reject) => {
    // The name may come from the stack's state, and must not pass for an option.
    if (!/^[a-z][a-z0-9-]*$/i.test(instance)) throw new Error(`${JSON.stringify(instance)} is no instance's name.`);
    const { stdin = "", stdout = "pipe", signal } = options;
    const child = spawn("incus", ["exec", instance, "--", ...argv], {
      stdio: [typeof stdin === "number" ? stdin : "pipe", stdout, "pipe"],
      signal,
    });
    const printed = { stdout: "", stderr: "" };
    child.stdout?.setEncoding("utf8").on("data", (text: string) => (printed.stdout += text));
    child.stderr?.setEncoding("utf8").on("data", (text: string) => (printed.stderr += text));
    // A program that ends before it has read its input says why through its exit code.
    child.stdin?.on("error", () => undefined).end(stdin);
    child.on("error", reject).on("close", (exitCode) => resolve({ exitCode: exitCode ?? 1, ...printed }));
  });
}
