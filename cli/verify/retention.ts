import { z } from "zod";
import type { RetentionCheck } from "../../components/hosts/kind";
import { fail, type Finding, pass, unknown } from "./check";
import type { Facts } from "./facts";

const verdictSchema = z.object({ status: z.enum(["pass", "warn", "fail"]), detail: z.string() });

/** A shell of its own keeps a kind's mistakes, even of syntax, from the other probes. Its text is a setting. */
export const retentionProbe = `if printed=$(bash --norc -c "$RETENTION_PROBE" 2>/dev/null </dev/null); then
fact retention "\${printed:0:200}"
fi`;

/** The judge may be a user's code, and neither its error nor a status of its own may hide the rest of the report. */
export function judgeRetention(facts: Facts, check: RetentionCheck): Finding {
  const [printed = ""] = facts.fields("retention");
  try {
    return verdictSchema.safeParse(check.judge(printed)).data ?? unknown("its kind's retention check gave no verdict");
  } catch (error) {
    return unknown(`its kind's retention check failed: ${(error as Error).message}`);
  }
}

export function judgeLeftovers(leftovers: string[] | Error): Finding {
  if (leftovers instanceof Error) return unknown(`its platform could not be asked for leftovers: ${leftovers.message}`);
  if (leftovers.length === 0) return pass();
  return fail(`a step's secrets can still be fetched from ${leftovers.join(", ")}; \`pulumi up\` deletes them`);
}
