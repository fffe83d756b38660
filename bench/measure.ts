import fs from "node:fs";
import { execOnHost, type LabHost } from "../lab";
import type { LabStack } from "../lab/pulumi";

export async function seconds(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return Math.round((performance.now() - start) / 100) / 10;
}

export async function mustRun(stack: LabStack, args: string[]): Promise<string> {
  const { failed, all = "" } = await stack.run([...args, "--non-interactive"]);
  if (failed) throw new Error(`pulumi ${args.join(" ")} failed:\n${all.slice(-4000)}`);
  return all;
}

export const up = (stack: LabStack): Promise<string> => mustRun(stack, ["up", "--yes", "--skip-preview"]);

/** One after the other, since they share the machine. */
export async function repeat<T>(times: number, work: () => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  while (results.length < times) results.push(await work());
  return results;
}

/** The resident memory of a process and all below it. One that ends meanwhile counts as nothing. */
function residentKb(pid: string): number {
  try {
    const own = Number(/VmRSS:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0);
    const children = fs
      .readdirSync(`/proc/${pid}/task`)
      .flatMap((task) => fs.readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" ").filter(Boolean));
    return children.reduce((sum, child) => sum + residentKb(child), own);
  } catch {
    return 0;
  }
}

/** Of everything that this process starts while `work` runs, sampled twice a second. */
export async function peakMegabytes(work: () => Promise<unknown>): Promise<number> {
  let peak = 0;
  const sample = (): number => (peak = Math.max(peak, residentKb("self") - process.memoryUsage.rss() / 1024));
  const timer = setInterval(sample, 500);
  await work().finally(() => clearInterval(timer));
  return Math.round(peak / 1024);
}

export async function loginCount(hosts: LabHost[]): Promise<number> {
  let count = 0;
  for (const { name } of hosts) {
    const { stdout } = await execOnHost(name, ["journalctl", "-u", "ssh", "-o", "cat"]);
    count += stdout.match(/Accepted publickey/g)?.length ?? 0;
  }
  return count;
}
