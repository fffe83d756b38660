import { operands } from "./arguments";
import { test } from "./conditions";
import { failureOptions, runText } from "./processes";
import { type Program, type Shell, mayFail, print, readFile, resolvePath, setVariable } from "./shell";
import { unescape } from "./words";

const SIGNAL_NUMBERS: Record<string, string> = { 0: "EXIT", 15: "TERM" };

const trap: Program = (args, { machine }) => {
  const [action = "", ...signals] = args[0] === "--" ? args.slice(1) : args;
  const resets = signals.length === 0 || action === "-";
  const traps = (signals.length === 0 ? [action] : signals)
    .map((signal) => SIGNAL_NUMBERS[signal] ?? signal.toUpperCase().replace(/^SIG/, ""))
    .filter((signal) => ["EXIT", "TERM", "ERR", "RETURN"].includes(signal))
    .map((signal) => [signal, resets ? undefined : action]);
  machine.flow.configure((process) => ({ traps: { ...process.traps, ...Object.fromEntries(traps) } }));
};

const set: Program = (args, shell) => {
  const end = args.indexOf("--");
  shell.machine.flow.configure(() => failureOptions(end < 0 ? args : args.slice(0, end)));
  if (end >= 0) shell.args?.splice(0, Infinity, ...args.slice(end + 1));
};

const echo: Program = (args, shell) => {
  const start = args.findIndex((arg) => !/^-[neE]+$/.test(arg));
  const options = args.slice(0, start).join("");
  const text = start < 0 ? "" : args.slice(start).join(" ");
  print(shell, (options.includes("e") ? unescape(text) : text) + (options.includes("n") ? "" : "\n"));
};

const printf: Program = (args, shell) => {
  const variable = args[0] === "-v" ? args[1] : undefined;
  const [format = "", ...values] = args.slice(variable ? 2 : args[0] === "--" ? 1 : 0);
  let text = "";
  let used = 0;
  do {
    const line = unescape(format).replace(/%[-\d.]{0,8}([a-z%])/g, (_, kind) =>
      kind === "%" ? "%" : (values[used++] ?? ""),
    );
    text = shell.machine.bounded(text + line);
  } while (used > 0 && used < values.length);
  if (variable) setVariable(shell, variable, [text]);
  else print(shell, text);
};

const read: Program = (args, shell) => {
  const names = operands(args).filter((name) => /^[A-Za-z_]\w*$/.test(name));
  // `read -d ''` is the usual way to put a here-document in a variable.
  const whole = args.some((arg) => /^-\w*d$/.test(arg)) && names.length === 1;
  for (const name of names)
    shell.scope.variables[name] = [whole ? shell.stdin : shell.machine.placeholder({ hints: name })];
  mayFail(shell);
};

const source: Program = ([path = ""], shell) =>
  shell.machine.flow.resuming("return", () => runText(readFile(shell, path), shell));

export const builtins: Record<string, Program> = {
  ":": () => {},
  ".": source,
  "[": test,
  cd: (args, shell) => void (shell.scope.directory = resolvePath(shell, operands(args)[0] ?? "${HOME}/")),
  echo,
  eval: (args, shell) => runText(args.join(" "), shell),
  false: (_, { machine }) => machine.flow.setStatus(false),
  let: (_, shell) => mayFail(shell),
  printf,
  read,
  set,
  shift: ([count = "1"], shell) => void shell.args?.splice(0, Number(count)),
  source,
  test,
  trap,
  true: () => {},
};

/** Ends a script, a function or a pass of a loop. Returns false for any other command. */
export function jump([name, code]: string[], shell: Shell): boolean {
  const { flow } = shell.machine;
  if (name !== "exit" && name !== "return" && name !== "break" && name !== "continue") return false;
  if (name === "break" || name === "continue") flow.setStatus(true);
  else if (/^\d+$/.test(code ?? "")) flow.setStatus(Number(code) === 0);
  else if (code !== undefined) {
    // A saved status is most likely the join's.
    flow.update(({ outcome }) => ({ ok: outcome !== "failed" }));
    mayFail(shell);
  }
  flow.stop(name === "continue" ? "break" : name);
  return true;
}
