import path from "node:path";
import type { LabStack } from "../../../lab/pulumi";

export const root = path.resolve(__dirname, "../../..");

/** Runs Pulumi under a pack. Each finding is the line `[level] rule` and the lines of its message. */
export async function underPack(stack: LabStack, args: string[], { pack = path.join(root, "policy"), env = {} } = {}) {
  const { exitCode, failed, all = "" } = await stack.run([...args, "--policy-pack", pack, "--color", "never"], { env });
  const findings = [...all.matchAll(/\[(mandatory|advisory)\]\s+(?:\[severity: \w+\]\s+)?([\w-]+)/g)].map(
    ([, level, rule]) => `${level} ${rule}`,
  );
  return { exitCode, failed, output: all, findings: [...new Set(findings)].sort() };
}
