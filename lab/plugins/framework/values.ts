import { isDeepStrictEqual } from "node:util";
import type { ZodType } from "zod";

/** Plain data. The framework reveals secrets on the way in, and makes the same-named outputs secret on the way out. */
export type Properties = Record<string, unknown>;

/** Stands for a value that a preview cannot know, whatever its type. */
export const unknown = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

export interface Failure {
  /** The engine prints this input's value with the reason, even a secret one. */
  property?: string;
  reason: string;
}

export function hasUnknown(value: unknown): boolean {
  return value === unknown || (typeof value === "object" && value !== null && Object.values(value).some(hasUnknown));
}

export function unknownOutputs(names: readonly string[]): Properties {
  return Object.fromEntries(names.map((name) => [name, unknown]));
}

/** An unknown value counts as a change. */
export function changedKeys(olds: Properties, news: Properties): string[] {
  const keys = new Set([...Object.keys(olds), ...Object.keys(news)]);
  return [...keys].filter((key) => !isDeepStrictEqual(olds[key] ?? undefined, news[key] ?? undefined));
}

/** What the schema finds wrong with the known inputs. A strict schema refuses what a stand-in does not implement. */
export function failuresOf(schema: ZodType, inputs: Properties): Failure[] {
  const isKnown = (path: PropertyKey[]): boolean =>
    path.reduce<unknown>((value, key) => (value as Properties | undefined)?.[key as string], inputs) !== unknown;
  return (schema.safeParse(inputs).error?.issues ?? [])
    .filter(({ path }) => isKnown(path))
    .flatMap((issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys.map((key) => ({ reason: notImplemented([...issue.path, key].join(".")) }))
        : { reason: `${issue.path.join(".")}: ${issue.message}` },
    );
}

export function notImplemented(what: string): string {
  return `The lab's offline stand-in does not implement ${what}. Install the official plugin.`;
}
