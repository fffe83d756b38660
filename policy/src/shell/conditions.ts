import type { TestExpression } from "unbash";
import { hasPlaceholder } from "./machine";
import { type Program, type Shell, mayFail, resolvePath } from "./shell";
import { expandText } from "./words";

/** A credential that the join left is there, and so is its directory. Nothing else about the host is known. */
function testPath(path: string, expected: boolean, shell: Shell): void {
  const { flow } = shell.machine;
  const tested = `${resolvePath(shell, path)}/`;
  const certain = flow.take(({ credentials }) => credentials.some((credential) => `${credential}/`.startsWith(tested)));
  mayFail(shell);
  flow.add(certain.map((branch) => ({ ...branch, ok: expected })));
}

/** Values are compared only in a trap, for guards such as "already cleaned up". Elsewhere a wrong guess could hide a join. */
function decide(words: string[], shell: Shell): boolean | undefined {
  if (!shell.inTrap || words.some(hasPlaceholder)) return undefined;
  const [first, second, third] = words;
  if (words.length === 2 && (first === "-z" || first === "-n")) return (second === "") === (first === "-z");
  if (words.length === 3 && /^(==?|-eq|!=|-ne)$/.test(second!)) return (first === third) !== /^(!=|-ne)$/.test(second!);
  return undefined;
}

function evaluate(words: string[], shell: Shell): void {
  const { flow } = shell.machine;
  const [operator = "", operand] = words;
  const known = decide(words, shell);
  flow.setStatus(known ?? true);
  if (known !== undefined) return;
  if (words.length === 2 && operand && /^-[efdLrsnz]$/.test(operator)) testPath(operand, operator !== "-z", shell);
  else mayFail(shell);
}

/** `test` and `[`. */
export const test: Program = (args, shell) => {
  const words = args.at(-1) === "]" ? args.slice(0, -1) : args;
  if (words[0] !== "!") return evaluate(words, shell);
  evaluate(words.slice(1), { ...shell, tested: true });
  shell.machine.flow.update(({ ok }) => ({ ok: !ok || !shell.tested }));
};

/** `[[ ... ]]`. */
export function runTest(expression: TestExpression, shell: Shell): void {
  const { flow } = shell.machine;
  switch (expression.type) {
    case "TestGroup":
      return runTest(expression.expression, shell);
    case "TestUnary":
      return evaluate([expression.operator, expandText(expression.operand, shell)], shell);
    case "TestBinary": {
      const { left, operator, right } = expression;
      return evaluate([expandText(left, shell), operator, expandText(right, shell)], shell);
    }
    case "TestNot":
      runTest(expression.operand, { ...shell, tested: true });
      if (expression.negations.length % 2 === 1) flow.update(({ ok }) => ({ ok: !ok }));
      return;
    case "TestLogical":
      return expression.operands.forEach((operand, index, { length }) =>
        flow.where(
          ({ ok }) => index === 0 || ok === (expression.operator === "&&"),
          () => runTest(operand, index < length - 1 ? { ...shell, tested: true } : shell),
        ),
      );
  }
}
