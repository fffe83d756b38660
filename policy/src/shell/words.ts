import { posix } from "node:path";
import type { HereDoc, ParameterExpansionPart, Script, Word, WordPart } from "unbash";
import { capture } from "./processes";
import { type Shell, readFile, setVariable } from "./shell";

/** Marks the places where a word splits into fields. */
const BREAK = "\0";

const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "", "\\": "\\", "'": "'", '"': '"' };

/** The escapes of `printf` and `echo -e`. */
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

type Parameter = Pick<ParameterExpansionPart, "parameter"> & Partial<ParameterExpansionPart>;

function expandParameter({ parameter: name, index: subscript, prefix, operation }: Parameter, shell: Shell): string[] {
  const label = /^[A-Za-z_]/.test(name) ? name : "_";
  const index = subscript ? expandText(subscript, shell) : /[@*]/.test(name) ? "@" : "0";
  const all = valuesOf(name, shell);
  const values = /^[@*]$/.test(index) ? all : /^\d+$/.test(index) ? all?.slice(+index, +index + 1) : undefined;
  const isSet = values?.some((value) => value !== "");

  // A variable that the resource does not set is taken to be unset, so its default is what runs.
  if (operation?.type === "Default") {
    const { operator, operand } = operation;
    if (operator.endsWith("+")) return values && !isSet ? [] : expandWord(operand, shell);
    if (!operator.endsWith("?")) {
      if (isSet) return values!;
      const fallback = [expandText(operand, shell)];
      if (operator.endsWith("=")) setVariable(shell, name, fallback);
      return fallback;
    }
  }
  if (operation?.type === "Remove" && operation.operator.startsWith("%") && values) {
    const suffix = expandText(operation.operand, shell);
    if (suffix === "/*") return values.map((value) => posix.dirname(value));
    if (/^[\w./-]+$/.test(suffix))
      return values.map((value) => (value.endsWith(suffix) ? value.slice(0, -suffix.length) : value));
  }
  const transformed = prefix || (operation && operation.type !== "Default");
  return transformed ? [`\${${label}_}`] : (values ?? [`\${${label}}`]);
}

/** What `$(...)` gives. `$(<file)` is the file's text. */
function substitute(script: Script | undefined, shell: Shell): string {
  if (!script) return "${_}";
  const first = script.commands[0]?.command;
  const [redirect] = first?.type === "Command" && !first.name ? first.prefix : [];
  return redirect?.type === "Redirect" && redirect.operator === "<"
    ? readFile(shell, expandText(redirect.target, shell))
    : capture(script, shell);
}

/** @param splits Whether white space in the result of an expansion ends a field. */
function expandPart(part: WordPart, shell: Shell, splits: boolean): string {
  const split = (value: string): string => (splits ? value.replace(/\s+/g, BREAK) : value);
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
      return part.value;
    case "AnsiCQuoted":
      return part.value.replaceAll("\r", "");
    case "DoubleQuoted":
    case "LocaleString":
      return expandParts(part.parts, shell, false);
    // Patterns are left for the programs that take paths.
    case "Glob":
      return part.parts ? `[${expandParts(part.parts, shell, splits)}]` : part.value;
    case "BraceExpansion":
      return part.parts ? `{${expandParts(part.parts, shell, splits)}}` : part.text;
    case "SimpleExpansion":
    case "ParameterExpansion": {
      const parameter = part.type === "SimpleExpansion" ? { parameter: part.text.slice(1) } : part;
      return split(expandParameter(parameter, shell).join(parameter.parameter === "*" ? " " : BREAK));
    }
    case "CommandExpansion":
      return split(substitute(part.script, shell).trimEnd());
    case "ProcessSubstitution": {
      const path = `/dev/fd/${shell.machine.files.size + 63}`;
      shell.machine.write(path, substitute(part.script, shell));
      return path;
    }
    case "ArithmeticExpansion":
    case "ExtendedGlob":
      return "${_}";
  }
}

function expandParts(parts: readonly WordPart[], shell: Shell, splits: boolean): string {
  return shell.machine.bounded(parts.map((part) => shell.machine.bounded(expandPart(part, shell, splits))).join(""));
}

/** A plain word has no parts. */
function expand(word: Word, shell: Shell, splits: boolean): string {
  return word.parts ? expandParts(word.parts, shell, splits) : shell.machine.bounded(word.value);
}

const isList = (part: WordPart): boolean =>
  part.text === "$@" || (part.type === "ParameterExpansion" && (part.parameter === "@" || !!part.index));

/** Such a part makes an argument even when it is empty. */
const isQuoted = (part: WordPart): boolean =>
  part.type === "DoubleQuoted" ? !part.parts.some(isList) : part.type === "SingleQuoted" || part.type === "AnsiCQuoted";

/** The arguments that a word becomes. */
export function expandWord(word: Word, shell: Shell): string[] {
  const values = expand(word, shell, true).split(BREAK).filter(Boolean);
  return values.length === 0 && word.parts?.some(isQuoted) ? [""] : values;
}

/** A word where the shell does not split it: in an assignment or after a redirection. */
export function expandText(word: Word | undefined, shell: Shell): string {
  return word ? expand(word, shell, false).replaceAll(BREAK, " ") : "";
}

export function expandHereDocument({ operator, delimiter, body }: HereDoc, shell: Shell): string {
  let text = body.text;
  if (body.parts) text = expandParts(body.parts, shell, false).replaceAll(BREAK, " ");
  else if (!delimiter?.quoted) text = shell.machine.bounded(text.replace(/\\(?:\n|([$`\\]))/g, "$1"));
  return operator === "<<-" ? text.replace(/^\t+/gm, "") : text;
}
