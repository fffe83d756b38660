import { posix } from "node:path";
import { capture } from "./processes";
import { type Shell, readFile, setVariable } from "./shell";
import { Op, type ParamExp, type Stmt, type Word, type WordPart } from "./syntax";

/** Marks the places where a word splits into fields. */
const BREAK = "\0";

const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "", "\\": "\\", "'": "'", '"': '"' };

/** The escapes of `$'...'`, `printf` and `echo -e`. */
export function unescape(text: string): string {
  return text.replace(/\\(?:x(\p{AHex}{2})|(.))/gu, (whole, hex?: string, letter = "") =>
    hex ? String.fromCharCode(parseInt(hex, 16)) : (ESCAPES[letter] ?? whole),
  );
}

function valuesOf(name: string, shell: Shell): string[] | undefined {
  if (name === "@" || name === "*") return shell.args;
  if (/^[1-9]\d*$/.test(name)) return shell.args && [shell.args[Number(name) - 1] ?? ""];
  return name === "PWD" ? [shell.scope.directory] : shell.scope.variables[name];
}

function parameter(part: ParamExp, shell: Shell): string[] {
  const name = part.Param?.Value ?? "";
  const hole = [`\${${/^[A-Za-z_]/.test(name) ? name : "_"}}`];
  const op = part.Exp?.Op ?? 0;
  const index = part.Index ? expandText(part.Index, shell) : /[@*]/.test(name) ? "@" : "0";
  const all = valuesOf(name, shell);
  const values = /^[@*]$/.test(index) ? all : /^\d+$/.test(index) ? all?.slice(+index, +index + 1) : undefined;
  const isSet = values?.some((value) => value !== "");
  const operand = (): string[] => [expandText(part.Exp?.Word, shell)];

  // A variable that the resource does not set is taken to be unset, so its default is what runs.
  if (Op.orAssign.includes(op) && !isSet) setVariable(shell, name, operand());
  if (Op.orAssign.includes(op) || Op.orDefault.includes(op)) return isSet ? values! : operand();
  if (Op.ifSet.includes(op)) return values && !isSet ? [] : expandWord(part.Exp?.Word, shell);
  if (Op.withoutSuffix.includes(op) && values) {
    const [suffix = ""] = operand();
    if (suffix === "/*") return values.map((value) => posix.dirname(value));
    if (/^[\w./-]+$/.test(suffix))
      return values.map((value) => (value.endsWith(suffix) ? value.slice(0, -suffix.length) : value));
  }
  const transformed = part.Excl || part.Length || part.Slice || part.Repl || (op && !Op.orFail.includes(op));
  return transformed ? [`${hole[0]!.slice(0, -1)}_}`] : (values ?? hole);
}

function output(statements: Stmt[], shell: Shell): string {
  const [first] = statements;
  const redirect = first && !first.Cmd && first.Redirs.find(({ Op: op }) => op === Op.read);
  return redirect ? readFile(shell, expandText(redirect.Word, shell)) : capture(statements, shell);
}

function expandPart(part: WordPart, shell: Shell, quoting: "none" | "double" | "document" | "assignment"): string {
  const split = (value: string): string => (quoting === "none" ? value.replace(/\s+/g, BREAK) : value);
  switch (part.type) {
    case "Lit": {
      const escaped = quoting === "double" ? /\\([$`"\\\n])/g : quoting === "document" ? /\\([$`\\\n])/g : /\\(.)/gs;
      return part.Value.replace(escaped, (_, character: string) => (character === "\n" ? "" : character));
    }
    case "SglQuoted":
      return part.Dollar ? unescape(part.Value) : part.Value;
    case "DblQuoted":
      return expandParts(part.Parts, shell, "double");
    case "ParamExp":
      return split(parameter(part, shell).join(part.Param?.Value === "*" ? " " : BREAK));
    case "CmdSubst":
      return split(output(part.Stmts, shell).trimEnd());
    case "ProcSubst": {
      const path = `/dev/fd/${shell.machine.files.size + 63}`;
      shell.machine.write(path, capture(part.Stmts, shell));
      return path;
    }
    default:
      return "${_}";
  }
}

function expandParts(parts: WordPart[], shell: Shell, quoting: Parameters<typeof expandPart>[2]): string {
  return shell.machine.bounded(parts.map((part) => shell.machine.bounded(expandPart(part, shell, quoting))).join(""));
}

/** The arguments that a word becomes. */
export function expandWord(word: Word | undefined, shell: Shell): string[] {
  const parts = word?.Parts ?? [];
  const values = expandParts(parts, shell, "none").split(BREAK).filter(Boolean);
  const isList = (part: WordPart): boolean => part.type === "ParamExp" && (part.Param?.Value === "@" || !!part.Index);
  const quoted = parts.some(
    (part) => part.type === "SglQuoted" || (part.type === "DblQuoted" && !part.Parts.some(isList)),
  );
  return values.length === 0 && quoted ? [""] : values;
}

/** A word where the shell does not split it: in an assignment or after a redirection. */
export function expandText(word: Word | undefined, shell: Shell): string {
  return expandParts(word?.Parts ?? [], shell, "assignment").replaceAll(BREAK, " ");
}

export function expandHereDocument(delimiter: Word, body: Word | undefined, shell: Shell): string {
  const parts = body?.Parts ?? [];
  if (delimiter.Parts.some((part) => part.type !== "Lit" || part.Value.includes("\\")))
    return parts.map((part) => (part.type === "Lit" ? part.Value : "")).join("");
  return expandParts(parts, shell, "document").replaceAll(BREAK, " ");
}
