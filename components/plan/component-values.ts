// A value that Kubernetes takes comes out exactly as it went in, with its keys in order: any change would restart kubelets.
import type { FieldType, Scalar } from "./component-fields";
import { flag } from "./fields";

export type Path = PropertyKey[];

export interface Reading {
  value: unknown;
  wrong: { path: Path; message: string }[];
  /** Keys that the schema lacks, each with those that it has in that place. */
  unknown: { path: Path; known: string[] }[];
}

interface ScalarReader {
  /** Gives nothing for a value that is not plainly of this type. */
  read(value: unknown): unknown;
  expected: string;
}

const decimal = String.raw`(\d+\.?\d*|\.\d+)`;
const numberPattern = new RegExp(`^[+-]?${decimal}$`);
const durationPattern = new RegExp(`^[+-]?(0|(${decimal}(ns|[uµμm]s|[smh]))+)$`);
const quantityPattern = new RegExp(String.raw`^[+-]?${decimal}([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$`);

function asNumber(value: unknown): number | undefined {
  if (typeof value === "string") return numberPattern.test(value.trim()) ? Number(value) : undefined;
  return Number.isFinite(value) ? (value as number) : undefined;
}

const wholeNumber = (min: number, max: number): ScalarReader => ({
  read(value) {
    const number = asNumber(value);
    return number !== undefined && Number.isInteger(number) && number >= min && number <= max ? number : undefined;
  },
  expected: `a whole number${max < 2 ** 32 ? ` from ${min} to ${max}` : ""}`,
});

function asDuration(value: unknown): string | undefined {
  if (value === 0) return "0s";
  const compact = typeof value === "string" ? value.replace(/(?<!\d)\s+|\s+(?!\d)/g, "") : "";
  return durationPattern.test(compact) ? compact : undefined;
}

const timeSpan = "a time with its unit, such as 30s, 5m or 1h30m";

const readers: Record<Scalar, ScalarReader> = {
  text: {
    read: (value) => (typeof value === "string" || Number.isFinite(value) ? String(value) : undefined),
    expected: "text",
  },
  flag: {
    read: (value) => (typeof value === "object" ? undefined : flag.safeParse(value).data),
    expected: "true or false",
  },
  int32: wholeNumber(-(2 ** 31), 2 ** 31 - 1),
  uint32: wholeNumber(0, 2 ** 32 - 1),
  int64: wholeNumber(-(2 ** 63), 2 ** 63),
  number: { read: asNumber, expected: "a number" },
  duration: { read: asDuration, expected: timeSpan },
  durationOrNanoseconds: { read: (value) => (Number.isInteger(value) ? value : asDuration(value)), expected: timeSpan },
  quantity: {
    read: (value) => (typeof value !== "object" && quantityPattern.test(String(value).trim()) ? value : undefined),
    expected: "a quantity, such as 500Mi",
  },
};

/** Holds a value against its type, and mends what is plain, such as "110" for a number. */
export function readValue(root: FieldType, given: unknown): Reading {
  const [wrong, unknown]: [Reading["wrong"], Reading["unknown"]] = [[], []];
  const refuse = (path: Path, expected: string): void => void wrong.push({ path, message: `Give ${expected}.` });

  function read(type: FieldType, value: unknown, path: Path): unknown {
    // Go reads null as unset, which is how a default of Bulkhead's is taken away.
    if (value === null || value === undefined) return value;
    if (typeof type === "string") return readers[type].read(value) ?? refuse(path, readers[type].expected);
    if ("items" in type) {
      const items = typeof value !== "object" && /^[^\s,[\]]+$/.test(String(value)) ? [value] : value;
      if (!Array.isArray(items)) return refuse(path, "a list");
      return items.map((item, index) => read(type.items, item, [...path, index]));
    }
    if (typeof value !== "object" || Array.isArray(value)) return refuse(path, "a map");
    const entries = Object.entries(value).map(([key, item]) => {
      const at = [...path, key];
      if ("values" in type) {
        // Policy options are text, though most say true or false.
        return [key, read(type.values, type.values === "text" && typeof item === "boolean" ? String(item) : item, at)];
      }
      const field = type.fields.get(key);
      if (!field) unknown.push({ path: at, known: [...type.fields.keys()] });
      return [key, field ? read(field, item, at) : item];
    });
    return Object.fromEntries(entries);
  }

  return { value: read(root, given, []), wrong, unknown };
}
