// Settings that hold an output or a promise are checked once it is known. The others are checked at once, together.
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { keyOf, parseOrRefuse, refuse } from "../plan/problems";

export const isLate = (value: unknown): boolean =>
  pulumi.Output.isInstance(value) ||
  value instanceof Promise ||
  (typeof value === "object" && value !== null && Object.values(value).some(isLate));

/** Takes those of `keys` that are late out of `args`. Any other that is late is refused. */
export function splitLate(
  args: object,
  keys: readonly string[],
  path: PropertyKey[] = [],
): { early: object; late: Record<string, unknown> } {
  const entries = Object.entries(args);
  const late = entries.filter(([, value]) => isLate(value));
  const message = `Give a plain value. Outputs and promises are taken in: ${keys.join(", ")}.`;
  refuse(late.filter(([key]) => !keys.includes(key)).map(([key]) => ({ key: keyOf([...path, key]), message })));
  return {
    early: Object.fromEntries(entries.filter((entry) => !late.includes(entry))),
    late: Object.fromEntries(late),
  };
}

/** `early`, with those of `keys` that were late put back. Only they can make it unknown. */
export function withLate<Schema extends z.ZodObject>(
  schema: Schema,
  { early, late }: { early: z.output<Schema>; late: Record<string, unknown> },
  keys: readonly string[],
  path: PropertyKey[] = [],
): pulumi.Output<z.output<Schema>> {
  const wanted = keys.filter((key) => key in late);
  const only = <Value>(value: (key: string) => Value): Record<string, Value> =>
    Object.fromEntries(wanted.map((key) => [key, value(key)]));
  return pulumi.output(only((key) => late[key])).apply((known) => {
    const part = schema.pick(only(() => true) as never) as z.ZodObject;
    return { ...early, ...parseOrRefuse(part, known, path) };
  }) as pulumi.Output<z.output<Schema>>;
}
