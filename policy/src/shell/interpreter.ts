import { execute } from "./execute";
import { runTest } from "./conditions";
import { capture, inProcess, runTrap } from "./processes";
import { type Shell, fork, mayFail, readFile, resolvePath, setEnvironment, setVariable } from "./shell";
import { type Assign, type Command, type IfClause, Op, type Stmt } from "./syntax";
import { expandHereDocument, expandText, expandWord } from "./words";

type Node<Type> = Command & { type: Type };

function assign({ Name, Value, Array: array, Append, Naked }: Assign, shell: Shell, target = shell): void {
  if (!Name || Naked) return;
  const earlier = (Append && shell.scope.variables[Name.Value]) || [];
  const values = array
    ? [...earlier, ...array.Elems.flatMap((element) => expandWord(element.Value, shell))]
    : [shell.machine.bounded((earlier[0] ?? "") + expandText(Value, shell))];
  shell.machine.spend(values.length >> 4);
  setVariable(target, Name.Value, values);
}

function runCall({ Assigns, Args }: Node<"CallExpr">, shell: Shell): void {
  // An assignment has the status of its command substitution, if it has one.
  if (Args.length === 0) shell.machine.flow.setStatus(true);
  const argv = Args.flatMap((word) => expandWord(word, shell));
  const target = argv.length > 0 && Assigns.length > 0 && argv[0] !== "read" ? fork(shell) : shell;
  for (const assignment of Assigns) assign(assignment, shell, target);
  if (argv.length > 0) execute(argv, target);
}

function runDeclaration({ Variant, Args }: Node<"DeclClause">, shell: Shell): void {
  for (const assignment of Args) {
    const name = assignment.Name?.Value;
    if (name && Variant.Value === "local" && !shell.shadowed?.has(name))
      shell.shadowed?.set(name, shell.scope.variables[name]);
    assign(assignment, shell);
    if (!name) setEnvironment(shell, expandWord(assignment.Value, shell));
  }
  shell.machine.flow.setStatus(true);
}

function runBinary({ Op: op, X, Y }: Node<"BinaryCmd">, shell: Shell): void {
  const { flow } = shell.machine;
  if (op === Op.and || op === Op.or) {
    runStatement(X, { ...shell, tested: true });
    return flow.where(
      ({ ok }) => ok === (op === Op.and),
      () => runStatement(Y, { ...shell, conditional: true }),
    );
  }
  const stdin = capture([X], shell);
  const runRest = (): void => inProcess({ ...shell, stdin }, {}, (child) => runStatement(Y, child));
  const failing = flow.take(({ ok, process }) => !ok && process.pipefail === true);
  runRest();
  const passing = flow.take();
  flow.add(failing);
  runRest();
  flow.setStatus(false);
  flow.add(passing);
  exitOnFailure(shell);
}

function runIf({ Cond, Then, Else }: IfClause, shell: Shell): void {
  const { flow } = shell.machine;
  const inner = { ...shell, conditional: true };
  flow.setStatus(true);
  runStatements(Cond, { ...shell, tested: true });
  const otherwise = flow.take(({ ok }) => !ok);
  runStatements(Then, inner);
  const done = flow.take();
  flow.add(otherwise);
  flow.setStatus(true);
  if (Else) runIf(Else, inner);
  flow.add(done);
}

/** One pass shows all that a loop can do. */
function runWhile({ Cond, Do, Until }: Node<"WhileClause">, shell: Shell): void {
  const { flow } = shell.machine;
  runStatements(Cond, { ...shell, tested: true });
  flow.where(
    ({ ok }) => ok !== Until,
    () => flow.resuming("break", () => runStatements(Do, { ...shell, conditional: true })),
  );
  flow.setStatus(true);
}

function runFor({ Loop, Do }: Node<"ForClause">, shell: Shell): void {
  const items = Loop.Items?.flatMap((word) => expandWord(word, shell)) ?? [];
  for (const item of items.length > 0 ? items : ["${_}"]) {
    shell.machine.spend();
    if (Loop.Name) shell.scope.variables[Loop.Name.Value] = [item];
    shell.machine.flow.resuming("break", () => runStatements(Do, shell));
  }
}

function runCase({ Word, Items }: Node<"CaseClause">, shell: Shell): void {
  const { flow } = shell.machine;
  expandText(Word, shell);
  const exhaustive = Items.some(({ Patterns }) => Patterns.some((pattern) => expandText(pattern, shell) === "*"));
  const arms = [...Items.map(({ Stmts }) => Stmts), ...(exhaustive ? [] : [[]])];
  flow.setStatus(true);
  flow.either(arms.map((arm) => () => runStatements(arm, { ...shell, conditional: true })));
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

function runCommand(command: Command, shell: Shell): void {
  switch (command.type) {
    case "CallExpr":
      runCall(command, shell);
      return exitOnFailure(shell);
    case "Subshell":
      inProcess(shell, {}, (child) => runStatements(command.Stmts, child));
      return exitOnFailure(shell);
    case "Block":
      return runStatements(command.Stmts, shell);
    case "DeclClause":
      return runDeclaration(command, shell);
    case "BinaryCmd":
      return runBinary(command, shell);
    case "IfClause":
      return runIf(command, shell);
    case "WhileClause":
      return runWhile(command, shell);
    case "ForClause":
      return runFor(command, shell);
    case "CaseClause":
      return runCase(command, shell);
    case "TestClause":
      return runTest(command.X, shell);
    case "FuncDecl":
      shell.scope.functions[command.Name.Value] = command.Body;
      return;
    case "TimeClause":
    case "CoprocClause":
      return command.Stmt && runStatement(command.Stmt, shell);
    default:
      shell.machine.flow.setStatus(true);
      return mayFail(shell);
  }
}

function withRedirections({ Redirs }: Stmt, shell: Shell, body: (shell: Shell) => void): void {
  if (Redirs.length === 0) return body(shell);
  const inner = { ...shell };
  let target: { path: string; append: boolean } | undefined;
  for (const { Op: op, N, Word, Hdoc } of Redirs) {
    if (N && Number(N.Value) > 1) continue;
    if (op === Op.hereDocument) inner.stdin = expandHereDocument(Word, Hdoc, shell);
    else if (op === Op.indentedHereDocument) inner.stdin = expandHereDocument(Word, Hdoc, shell).replace(/^\t+/gm, "");
    else if (op === Op.hereString) inner.stdin = `${expandText(Word, shell)}\n`;
    else if (op === Op.read) inner.stdin = readFile(shell, expandText(Word, shell));
    else inner.stdout = { text: "" };
    if (Op.write.includes(op) || Op.append.includes(op))
      target = { path: resolvePath(shell, expandText(Word, shell)), append: Op.append.includes(op) };
  }
  body(inner);
  if (target) shell.machine.write(target.path, inner.stdout.text, target.append);
}

export function runStatement(statement: Stmt, shell: Shell): void {
  const { Cmd, Negated, Background } = statement;
  const { flow } = shell.machine;
  if (flow.live.length === 0) return;
  shell.machine.spend();
  withRedirections(statement, Negated ? { ...shell, tested: true } : shell, (inner) => {
    if (Cmd && Background) inProcess(inner, {}, (child) => runCommand(Cmd, child));
    else if (Cmd) runCommand(Cmd, inner);
  });
  if (Background) flow.setStatus(true);
  if (Negated) flow.update(({ ok }) => ({ ok: !ok }));
}

export function runStatements(statements: Stmt[], shell: Shell): void {
  for (const statement of statements) runStatement(statement, shell);
}
