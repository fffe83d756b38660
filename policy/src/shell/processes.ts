import { enforce } from "../core/limits";
import type { Process } from "./flow";
import { parseShell } from "./parse";
import { type Code, type Shell, fork } from "./shell";

/** Runs text in the current shell, as `eval` and `source` do. */
export function runText(script: string, shell: Shell): void {
  const { machine, interpreter } = shell;
  machine.scriptsRun.add(script.trim());
  enforce("script", script.length);
  machine.countSteps(script.length >> 4);
  const unix = script.replaceAll("\r\n", "\n");
  const code = parseShell(unix);
  if (code) return machine.nested(() => interpreter.run(code, shell));
  // One syntax error must not hide the lines that can be read.
  machine.trace.unreadable.push({ hints: /kubeadm/.test(script) ? "kubeadm" : "" });
  for (const line of unix.replaceAll("\\\n", " ").split("\n")) {
    if (!/kube|ssh/i.test(line)) continue;
    machine.countSteps(10);
    const lineCode = parseShell(line);
    if (lineCode) machine.nested(() => interpreter.run(lineCode, shell));
  }
}

export function runTrap(signal: string, shell: Shell): void {
  const { flow } = shell.machine;
  for (const action of new Set(flow.live.map(({ process }) => process.traps?.[signal]))) {
    if (!action) continue;
    flow.where(
      ({ process }) => process.traps?.[signal] === action,
      () => {
        flow.configure(({ traps }) => ({ traps: { ...traps, [signal]: undefined } }));
        runText(action, { ...shell, tested: false, inTrap: true });
      },
    );
  }
}

/**
 * Runs `body` as a process of its own, and then its traps. A signal ends every process around it too.
 * @param options What differs from the parent's `set -e` and `set -o pipefail`.
 * @param afterwards What a supervisor does once the process has ended, however it ended.
 */
export function inProcess(
  parent: Shell,
  options: Process,
  body: (shell: Shell) => void,
  afterwards?: () => void,
): void {
  const { flow } = parent.machine;
  const shell = fork(parent);
  const end = (signals: string[]): void => {
    flow.update(({ ok, process }) => ({ process: { ...process, ok } }));
    const ending = fork(shell);
    for (const signal of signals) flow.resuming("exit", () => runTrap(signal, ending));
    afterwards?.();
    flow.update(({ process }) => ({ ok: process.ok ?? true, process: process.parent ?? {} }));
  };

  flow.update(({ process }) => ({
    process: { errexit: process.errexit, pipefail: process.pipefail, ...options, parent: process },
  }));
  const killed = flow.catching("signal", () =>
    flow.resuming("exit", () => flow.resuming("return", () => flow.resuming("break", () => body(shell)))),
  );
  end(["EXIT"]);
  if (killed.length === 0) return;
  const survivors = flow.take();
  flow.add(killed);
  end(["TERM", "EXIT"]);
  flow.stop("signal");
  flow.add(survivors);
}

/** What some code prints, as in `$(...)` or before a pipe. */
export function capture(code: Code, shell: Shell): string {
  const stdout = { text: "" };
  inProcess({ ...shell, stdout }, {}, (child) => shell.interpreter.run(code, child));
  return stdout.text;
}

/** The `-e` and `-o pipefail` among the arguments of `set` or of a shell. */
export function failureOptions(args: string[]): Process {
  const options: Process = {};
  args.forEach((arg, index) => {
    if (/^[-+][a-zA-Z]+$/.test(arg) && arg.includes("e")) options.errexit = arg.startsWith("-");
    if (arg === "errexit" || arg === "pipefail") options[arg] = args[index - 1]?.startsWith("-");
  });
  return options;
}

/** Starts a new shell on a script. */
export function runScript(script: string, shell: Shell, args?: string[], options: Process = {}): void {
  const start = { ...shell, args, tested: false };
  inProcess(start, { errexit: false, pipefail: false, ...options }, (child) => runText(script, child));
}

/** Runs a script as the kernel would, with the options of its `#!` line. */
export function runExecutable(script: string, shell: Shell, args?: string[]): void {
  runScript(script, shell, args, failureOptions(/^#!.*/.exec(script)?.[0].split(/\s+/) ?? []));
}
