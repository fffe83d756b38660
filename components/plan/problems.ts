import { z } from "zod";

export interface Problem {
  key: string;
  message: string;
}

/** Holds every problem at once, so that one edit can mend them all. */
export class ConfigError extends Error {
  constructor(readonly problems: Problem[]) {
    super(
      ["The configuration has problems:", ...problems.map(({ key, message }) => `- ${key}: ${message}`)].join("\n"),
    );
    // Pulumi prints an error with this mark as a message, with no stack trace.
    Object.assign(this, { __pulumiRunError: true });
  }

  /** The SDK hangs a promise on an error thrown in `apply` and then inspects it, which would take half a minute. */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.message;
  }
}

export function refuse(problems: Problem[]): void {
  if (problems.length > 0) throw new ConfigError(problems);
}

export const keyOf = (path: PropertyKey[]): string => z.core.toDotPath(path);

function unknownKey(path: PropertyKey[], known: string[]): Problem {
  const simple = (key: PropertyKey | undefined): string =>
    String(key)
      .toLowerCase()
      .replace(/[^a-z]/g, "");
  const meant = known.find((key) => simple(key) === simple(path.at(-1)));
  const fix = meant ? `Write ${meant}.` : "Remove it, or see docs/config.md for its spelling.";
  return { key: keyOf(path), message: `Unknown key. ${fix}` };
}

function problemsOf(error: z.ZodError, prefix: PropertyKey[]): Problem[] {
  return error.issues.flatMap((issue) => {
    const path = [...prefix, ...issue.path];
    if (issue.code === "unrecognized_keys") {
      return issue.keys.map((key) => ({ key: keyOf([...path, key]), message: issue.message }));
    }
    const message = issue.code === "invalid_key" ? issue.issues[0]?.message : issue.message;
    return { key: keyOf(path), message: message ?? issue.message };
  });
}

const missing = "Missing. Set it.";
const yamlWords: Record<string, string> = { string: "text", array: "a list", object: "a map", record: "a map" };

function plainMessage(issue: z.core.$ZodRawIssue): string | undefined {
  // No advice to remove it: without a misspelt `namespaces`, a role would hold everywhere.
  if (issue.code === "unrecognized_keys" && issue.inst instanceof z.ZodObject) {
    return `Unknown key. The keys here are ${Object.keys(issue.inst.shape).join(", ")}.`;
  }
  if (issue.code !== "invalid_type") return undefined;
  if (issue.input === undefined) return missing;
  if (issue.input === null) return "Empty. Give a value, or remove the key.";
  return `Give ${yamlWords[issue.expected] ?? issue.expected} here. Check the colons and indentation.`;
}

export interface Parsed<T> {
  value: Partial<T>;
  problems: Problem[];
}

/** Parses key by key, so that checks across keys can still run on the good ones. */
export function parseEach<S extends z.ZodObject>(
  schema: S,
  input: object,
  prefix: PropertyKey[] = [],
): Parsed<z.output<S>> {
  const given = input as Record<string, unknown>;
  const known = Object.keys(schema.shape);
  const value: Record<string, unknown> = {};
  const problems = Object.keys(given)
    .filter((key) => !known.includes(key))
    .map((key) => unknownKey([...prefix, key], known));
  for (const key of known) {
    const result = z.safeParse(schema.shape[key], given[key] ?? undefined, { error: plainMessage });
    if (result.success) value[key] = result.data;
    else if (given[key] == null) problems.push({ key: keyOf([...prefix, key]), message: missing });
    else problems.push(...problemsOf(result.error, [...prefix, key]));
  }
  return { value: value as Partial<z.output<S>>, problems };
}

export function parseOrRefuse<S extends z.ZodObject>(
  schema: S,
  input: object,
  prefix: PropertyKey[] = [],
): z.output<S> {
  const { value, problems } = parseEach(schema, input, prefix);
  refuse(problems);
  return value as z.output<S>;
}
