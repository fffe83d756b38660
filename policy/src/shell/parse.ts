import { syntax } from "mvdan-sh";
import { LimitExceeded } from "../core/limits";
import { Recent } from "../core/recent";
import type { Fields } from "../core/values";
import type { Stmt } from "./syntax";

// Loading the parser lifts this limit, which makes every later Error slow to create.
Error.stackTraceLimit = 10;

/** The parser is Go, compiled to JavaScript. Its values are read directly: its own accessors are 20 times slower. */
interface GoValue extends Fields {
  $array?: unknown[];
  $offset: number;
  $length: number;
}

function toPlain(value: unknown): unknown {
  // Go strings are UTF-8 bytes.
  if (typeof value === "string") return /[\x80-\xff]/.test(value) ? Buffer.from(value, "latin1").toString() : value;
  if (typeof value !== "object" || value === null) return value;
  const { $array, $offset, $length } = value as GoValue;
  if ($array) return Array.from($array.slice($offset, $offset + $length), toPlain);
  const goType = value.constructor as { nil?: unknown; string?: string };
  if (value === goType.nil || !goType.string || goType.string.endsWith(".Pos")) return undefined;
  const node: Fields = { type: goType.string.replace("*syntax.", "") };
  for (const [key, member] of Object.entries(value)) if (key !== "$val") node[key] = toPlain(member);
  return node;
}

function parseAnew(script: string): Stmt[] | undefined {
  try {
    return (toPlain(syntax.NewParser().Parse(script, "").__internal_object__) as { Stmts: Stmt[] }).Stmts;
  } catch (error) {
    if ((error as Error).name === "RangeError") throw new LimitExceeded("nesting");
    return undefined;
  }
}

const recent = new Recent<Stmt[] | undefined>();

/** Parses Bash, or returns nothing on a syntax error. */
export function parseShell(script: string): Stmt[] | undefined {
  return recent.get(script, () => parseAnew(script));
}
