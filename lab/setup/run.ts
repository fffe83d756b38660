import execa from "execa";
import { labFile } from "../paths";

/** Runs a program that dies with this process, and gives its output. A failure quotes the end of what it printed. */
export async function run(argv: string[], options: execa.Options = {}): Promise<string> {
  const result = await execa("setpriv", ["--pdeathsig=KILL", ...argv], { ...options, all: true, reject: false });
  if (!result.failed) return result.stdout;
  const lastLines = (result.all ?? "").split("\n").slice(-25).join("\n");
  throw new Error(`${argv.join(" ")} failed:\n${lastLines}`);
}

/** Runs a build script in mount and process namespaces of its own: however it ends, it leaves neither behind. */
export function runContained(script: string, args: string[]): Promise<string> {
  return run(["unshare", "--mount-proc", "--pid", "--kill-child", "bash", labFile(script), ...args]);
}
