import type { AndOr, Case, Command, Elif, For, If, Pipeline, Select, Statement, While } from "unbash";
import { assign, declare, isDeclaration } from "./assignments";
import { runTest } from "./conditions";
import { execute } from "./execute";
import { capture, inProcess, runTrap } from "./processes";
import { withRedirections } from "./redirections";
import { type Code, type Interpreter, type Shell, fork, mayFail } from "./shell";
import { expandText, expandWord } from "./words";

function runSimpleCommand(command: Command, shell: Shell): void {
  if (isDeclaration(command)) return declare(command, shell);
  const { name, args, prefix } = command;
  const assignments = prefix.filter((part) => part.type === "Assignment");
  // An assignment has the status of its command substitution, if it has one.
  if (!name) shell.machine.flow.setStatus(true);
  const argv = (name ? [name, ...args] : []).flatMap((word) =>
    word.type === "Word" ? expandWord(word, shell) : word.text,
  );
  const target = argv.length > 0 && assignments.length > 0 && argv[0] !== "read" ? fork(shell) : shell;
  for (const assignment of assignments) assign(assignment, shell, target);
  if (argv.length > 0) execute(argv, target);
  exitOnFailure(shell);
}

function runAndOr({ commands, operators }: AndOr, shell: Shell): void {
  commands.forEach((command, index) => {
    const tested = shell.tested || index < commands.length - 1;
    shell.machine.flow.where(
      ({ ok }) => index === 0 || ok === (operators[index - 1] === "&&"),
      () => run(command, { ...shell, tested, conditional: shell.conditional || index > 0 }),
    );
  });
}

function runPipe(pipeline: Pipeline, shell: Shell): void {
  const { flow } = shell.machine;
  const [commands, last] = [pipeline.commands.slice(0, -1), pipeline.commands.at(-1)];
  if (!last) return flow.setStatus(true);
  if (commands.length === 0) return run(last, shell);
  const stdin = capture({ ...pipeline, prefixes: [], commands }, shell);
  const runLast = (): void => inProcess({ ...shell, stdin }, {}, (child) => run(last, child));
  const failing = flow.take(({ ok, process }) => !ok && process.pipefail === true);
  runLast();
  const passing = flow.take();
  flow.add(failing);
  runLast();
  flow.setStatus(false);
  flow.add(passing);
  exitOnFailure(shell);
}

function runPipeline(pipeline: Pipeline, shell: Shell): void {
  const negations = pipeline.prefixes.filter(({ type }) => type === "Negation").length;
  runPipe(pipeline, negations > 0 ? { ...shell, tested: true } : shell);
  if (negations % 2 === 1) shell.machine.flow.update(({ ok }) => ({ ok: !ok }));
}

function runIf(statement: If, shell: Shell): void {
  const { flow } = shell.machine;
  const inner = { ...shell, conditional: true };
  const runArm = ({ clause, then }: If | Elif, index: number): typeof flow.live => {
    flow.setStatus(true);
    run(clause, { ...(index === 0 ? shell : inner), tested: true });
    const otherwise = flow.take(({ ok }) => !ok);
    run(then, inner);
    const done = flow.take();
    flow.add(otherwise);
    return done;
  };
  const done = [statement, ...statement.elif].flatMap(runArm);
  flow.setStatus(true);
  if (statement.else) run(statement.else, inner);
  flow.add(done);
}

/** One pass shows all that a loop can do. */
function runWhile({ kind, clause, body }: While, shell: Shell): void {
  const { flow } = shell.machine;
  run(clause, { ...shell, tested: true });
  flow.where(
    ({ ok }) => ok === (kind === "while"),
    () => flow.resuming("break", () => run(body, { ...shell, conditional: true })),
  );
  flow.setStatus(true);
}

function runFor({ name, wordlist, body }: For | Select, shell: Shell): void {
  const items = wordlist?.flatMap((word) => expandWord(word, shell)) ?? [];
  for (const item of items.length > 0 ? items : ["${_}"]) {
    shell.machine.countSteps();
    shell.scope.variables[name.value] = [item];
    shell.machine.flow.resuming("break", () => run(body, shell));
  }
}

function runCase({ word, items }: Case, shell: Shell): void {
  const { flow } = shell.machine;
  expandText(word, shell);
  const exhaustive = items.some(({ pattern }) => pattern.some((choice) => expandText(choice, shell) === "*"));
  const arms = items.map((item) => () => run(item.body, { ...shell, conditional: true }));
  flow.setStatus(true);
  flow.either(exhaustive ? arms : [...arms, () => {}]);
}

function runStatement({ command, background }: Statement, shell: Shell): void {
  if (!background) return run(command, shell);
  inProcess(shell, {}, (child) => run(command, child));
  shell.machine.flow.setStatus(true);
}

function exitOnFailure(shell: Shell): void {
  const { flow } = shell.machine;
  if (shell.tested || flow.live.every(({ ok }) => ok)) return;
  flow.where(
    ({ ok }) => !ok,
    () => {
      runTrap("ERR", shell);
      flow.setStatus(false);
      flow.stop(
        "exit",
        flow.take(({ process }) => process.errexit === true),
      );
    },
  );
}

function run(code: Code, shell: Shell): void {
  const { machine } = shell;
  if (machine.flow.live.length === 0) return;
  if (code.type === "Script" || code.type === "CompoundList") {
    for (const statement of code.commands) run(statement, shell);
    return;
  }
  if (code.type === "Statement") return runStatement(code, shell);
  machine.countSteps();
  switch (code.type) {
    case "Command":
      return withRedirections(code.redirects, shell, (inner) => runSimpleCommand(code, inner));
    case "Redirected":
      return withRedirections(code.redirects, shell, (inner) => run(code.command, inner));
    case "AndOr":
      return runAndOr(code, shell);
    case "Pipeline":
      return runPipeline(code, shell);
    case "Subshell":
      inProcess(shell, {}, (child) => run(code.body, child));
      return exitOnFailure(shell);
    case "BraceGroup":
    case "Coproc":
      return run(code.body, shell);
    case "If":
      return runIf(code, shell);
    case "While":
      return runWhile(code, shell);
    case "For":
    case "Select":
      return runFor(code, shell);
    case "ArithmeticFor":
      return machine.flow.resuming("break", () => run(code.body, shell));
    case "Case":
      return runCase(code, shell);
    case "TestCommand":
      return runTest(code.expression, shell);
    case "Function":
      shell.scope.functions[code.name.value] = code.body;
      return;
    case "ArithmeticCommand":
      machine.flow.setStatus(true);
      return mayFail(shell);
  }
}

export const interpreter: Interpreter = { run, execute };
