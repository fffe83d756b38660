import { posix } from "node:path";
import type { AndOr, CompoundList, PipelineNode, Script, Statement } from "unbash";
import { type Machine, hasPlaceholder } from "./machine";

/** A part of the syntax tree that can be run. */
export type Code = Script | CompoundList | Statement | AndOr | PipelineNode;

/** Shell is recursive: words and programs run code too. They reach the interpreter through this, not by an import. */
export interface Interpreter {
  run(code: Code, shell: Shell): void;
  execute(argv: string[], shell: Shell): void;
}

/** What a command sees. Variables and files are shared by all branches: the last assignment read wins. */
export interface Shell {
  machine: Machine;
  interpreter: Interpreter;
  scope: Scope;
  /** `$1` onwards, when they are known. */
  args?: string[];
  /** The earlier values of the current function's local variables. */
  shadowed?: Map<string, string[] | undefined>;
  /** The functions that are running. */
  calls: Code[];
  stdin: string;
  stdout: { text: string };
  /** In a condition, where any command may fail and `set -e` is off. */
  tested?: boolean;
  inTrap?: boolean;
  /** In code that may not run. */
  conditional?: boolean;
  /** In a function that a command of unknown name may have meant. */
  guessing?: boolean;
}

/** What a child process gets a copy of. */
export interface Scope {
  variables: Record<string, string[] | undefined>;
  functions: Record<string, Code | undefined>;
  directory: string;
}

/** Acts out one program. It succeeds unless it says otherwise. */
export type Program = (args: string[], shell: Shell) => void;

export function newShell(machine: Machine, interpreter: Interpreter): Shell {
  const scope = { variables: Object.create(null), functions: Object.create(null), directory: "${PWD}" };
  return { machine, interpreter, scope, calls: [], stdin: "", stdout: { text: "" } };
}

export function fork(shell: Shell): Shell {
  const { variables, functions, directory } = shell.scope;
  const scope = { variables: Object.create(variables), functions: Object.create(functions), directory };
  return { ...shell, scope, args: shell.args?.slice(), shadowed: undefined };
}

export function setVariable(shell: Shell, name: string, values: string[]): void {
  const [earlier = ""] = shell.scope.variables[name] ?? [];
  const [value = ""] = values;
  // Flags that one branch sets must not be hidden by what another branch sets.
  const keepsFlags = shell.conditional && values.length === 1 && earlier.startsWith("--") && !value.includes(earlier);
  shell.scope.variables[name] = keepsFlags ? [shell.machine.bounded(`${earlier} ${value}`)] : values;
  shell.machine.addNameHint(value, name);
  // A flag that is set after a join may record how it went, which differs from branch to branch.
  if (shell.machine.trace.joins.length > 0 && !shell.inTrap && /^\w{0,12}$/.test(value) && !/ttl/i.test(name))
    shell.scope.variables[name] = ["${_}"];
  if (name.startsWith("KUBELET_")) shell.machine.recordInput(`${name}=${value}`);
}

/** Sets each NAME=VALUE. */
export function setEnvironment(shell: Shell, assignments: string[]): void {
  for (const assignment of assignments) {
    const split = assignment.indexOf("=");
    if (split > 0) setVariable(shell, assignment.slice(0, split), [assignment.slice(split + 1)]);
  }
}

export function print({ stdout, machine }: Shell, text: string): void {
  machine.countSteps(text.length >> 10);
  stdout.text += text;
}

export function resolvePath(shell: Shell, path: string): string {
  const rooted = path.startsWith("/") || (hasPlaceholder(path.slice(0, 2)) && path.includes("/"));
  const full = path.startsWith("~/") ? `\${HOME}${path.slice(1)}` : rooted ? path : `${shell.scope.directory}/${path}`;
  return posix
    .normalize(full)
    .replace(/(.)\/$/, "$1")
    .replace(/^\/var\/run\//, "/run/");
}

export function readFile(shell: Shell, path: string): string {
  return ["-", "/dev/stdin", "/dev/fd/0"].includes(path) ? shell.stdin : shell.machine.read(resolvePath(shell, path));
}

/** A command whose result the script cannot foresee. Only a condition makes the difference matter. */
export function mayFail({ machine: { flow }, tested }: Shell): void {
  if (tested) flow.either([() => flow.setStatus(true), () => flow.setStatus(false)]);
}
