import type { Assignment, Command, Word } from "unbash";
import { type Shell, setEnvironment, setVariable } from "./shell";
import { expandText, expandWord } from "./words";

/** The keys of an array are not followed. */
const expandElement = (element: Word, shell: Shell): string[] =>
  element.text.startsWith("[") ? [expandText(element, shell).replace(/^\[[^\]]*\]=/, "")] : expandWord(element, shell);

/** @param target Where the variable is set, if it is for one command only. */
export function assign({ name, value, append }: Assignment, shell: Shell, target = shell): void {
  const earlier = (append && shell.scope.variables[name]) || [];
  const values =
    value.type === "ArrayValue"
      ? [...earlier, ...value.elements.flatMap((element) => expandElement(element, shell))]
      : [shell.machine.bounded((earlier[0] ?? "") + expandText(value, shell))];
  shell.machine.countSteps(values.length >> 4);
  setVariable(target, name, values);
}

export function isDeclaration({ name }: Command): boolean {
  return /^(declare|export|local|readonly|typeset)$/.test(name?.value ?? "");
}

export function declare({ name: builtin, args }: Command, shell: Shell): void {
  for (const arg of args) {
    const name = arg.type === "Assignment" ? arg.name : /^[A-Za-z_]\w*$/.exec(arg.text)?.[0];
    if (name && builtin?.value === "local" && !shell.shadowed?.has(name))
      shell.shadowed?.set(name, shell.scope.variables[name]);
    if (arg.type === "Assignment") assign(arg, shell);
    else setEnvironment(shell, expandWord(arg, shell));
  }
  shell.machine.flow.setStatus(true);
}
