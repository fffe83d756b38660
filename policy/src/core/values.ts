/** Readers for values of any shape. Each gives an empty result for the wrong shape, so no input can throw. */

export type Fields = Record<string, unknown>;

/** Stands for every value that a preview cannot know yet. */
export const UNKNOWN = Symbol("unknown");

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function fields(value: unknown): Fields {
  return isFields(value) ? value : {};
}

/** `Object.entries`, but past the SDK's proxy, which throws when an unknown value is read. */
export function ownEntries(value: object): [string, unknown][] {
  return Object.keys(value).map((key) => [key, Object.getOwnPropertyDescriptor(value, key)?.value]);
}

export function dig(value: unknown, ...path: string[]): unknown {
  return path.reduce((current, key) => (current === UNKNOWN ? UNKNOWN : fields(current)[key]), value);
}

/** A single value counts as a list of one. */
export function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
}

export function text(value: unknown): string | undefined {
  return ["string", "number", "boolean"].includes(typeof value) ? String(value).trim() : undefined;
}

/** The known members of these lists. */
export function texts(...values: unknown[]): string[] {
  return values.flatMap(list).flatMap((value) => text(value) ?? []);
}

/** Every spelling that Go's flags or YAML 1.1 take for true. */
export function isTrue(value: unknown): boolean {
  return /^(true|t|1|yes|y|on)$/i.test(text(value) ?? "");
}

export function isFalse(value: unknown): boolean {
  return /^(false|f|0|no|n|off)$/i.test(text(value) ?? "");
}

export function holdsUnknown(value: unknown): boolean {
  return value === UNKNOWN || (typeof value === "object" && value !== null && Object.values(value).some(holdsUnknown));
}

/** Adds a value to the list that a map keeps under a key. */
export function append<Key, Value>(map: Map<Key, Value[]>, key: Key, value: Value): void {
  const values = map.get(key);
  if (values) values.push(value);
  else map.set(key, [value]);
}
