import { flagValue, splitOptions } from "./arguments";
import { looksLikeJoin } from "./kubeadm";
import { failureOptions, runScript } from "./processes";
import { type Program, fork, mayFail, print, readFile, setEnvironment } from "./shell";

/**
 * A program that runs the rest of its arguments.
 * @param valued Matches its options that take a value.
 * @param skip How many operands of its own come before the command.
 */
const prefix =
  (valued?: RegExp, skip = 0): Program =>
  (args, shell) => {
    const rest = splitOptions(args, valued).rest.slice(skip);
    const start = rest.findIndex((arg) => !/^\w+=/.test(arg));
    const child = fork(shell);
    setEnvironment(child, rest.slice(0, start));
    if (start >= 0) shell.interpreter.execute(rest.slice(start), child);
    else mayFail(shell);
  };

const bash: Program = (args, shell) => {
  // A lone `-` ends a shell's options, as in `sh -s - --flag`.
  const dash = splitOptions(args).options.indexOf("-");
  const { options, rest } = splitOptions(dash < 0 ? args : args.with(dash, "--"), /^-[a-zA-Z]*o$/);
  const has = (letter: string): boolean => options.some((option) => /^-\w+$/.test(option) && option.includes(letter));
  if (has("n")) return;
  const [script, scriptArgs] = has("c")
    ? [rest[0] ?? "", rest.slice(2)]
    : has("s") || rest.length === 0
      ? [shell.stdin, rest]
      : [readFile(shell, rest[0]!), rest.slice(1)];
  const stdin = script === shell.stdin ? "" : shell.stdin;
  const joinsBefore = shell.machine.trace.joins.length;
  runScript(script, { ...shell, stdin }, scriptArgs, failureOptions(options));
  // A runner may hand its argument to a shell in a way that cannot be followed.
  if (shell.machine.trace.joins.length === joinsBefore)
    for (const arg of scriptArgs)
      if (looksLikeJoin(arg) && !shell.machine.scriptsRun.has(arg.trim())) runScript(arg, shell);
};

const sudo: Program = (args, shell) => {
  const valued = /^(-[a-zA-Z]*[ugpCDRT]|--(user|group|prompt|chdir))$/;
  const { options, rest } = splitOptions(args, valued);
  if (rest.length === 0 && options.some((option) => /^-\w*[is]/.test(option))) bash([], shell);
  else prefix(valued)(args, shell);
};

const su: Program = (args, shell) => {
  const script = flagValue(args, "-c", "-lc", "--command");
  if (script === undefined && args.includes("--")) shell.interpreter.execute(args.slice(args.indexOf("--") + 1), shell);
  else bash(script === undefined ? [] : ["-c", script], shell);
};

const ssh: Program = (args, shell) => {
  const valued = /^-[a-zA-Z]*[BbcDEeFIiJLlmOoPpRSWw]$/;
  const command = splitOptions(splitOptions(args, valued).rest.slice(1), valued).rest;
  bash(command.length > 0 ? ["-c", command.join(" ")] : [], shell);
  mayFail(shell);
};

const flock: Program = (args, shell) => {
  const valued = /^(-w|-E|--wait|--timeout)$/;
  const [, first, script = ""] = splitOptions(args, valued).rest;
  if (first === "-c" || first === "--command") runScript(script, shell);
  else prefix(valued, 1)(args, shell);
};

const exec: Program = (args, shell) => {
  if (args.length === 0) return;
  // The shell is replaced, and its traps go with it.
  shell.machine.flow.configure(() => ({ traps: undefined }));
  prefix(/^-a$/)(args, shell);
  shell.machine.flow.stop("exit");
};

const command: Program = (args, shell) => {
  if (!/^-[vV]$/.test(args[0] ?? "")) return prefix()(args, shell);
  print(shell, `/usr/bin/${args[1]}\n`);
  mayFail(shell);
};

const xargs: Program = (args, shell) => {
  const words = shell.machine.bounded(shell.stdin).split(/\s+/).filter(Boolean);
  prefix(/^-[InPdL]$/)([...args, ...words], { ...shell, stdin: "" });
};

export const wrappers: Record<string, Program> = {
  ash: bash,
  bash,
  chroot: prefix(undefined, 1),
  command,
  dash: bash,
  doas: sudo,
  env: prefix(/^(-[uC]|--unset|--chdir)$/),
  exec,
  flock,
  ionice: prefix(/^-[cn]$/),
  ksh: bash,
  nice: prefix(/^-n$/),
  nohup: prefix(),
  nsenter: prefix(/^(-t|--target)$/),
  runuser: su,
  setsid: prefix(),
  sh: bash,
  ssh,
  sshpass: prefix(/^-[pfdP]$/),
  stdbuf: prefix(/^-[ioe]$/),
  su,
  sudo,
  time: prefix(/^-[fo]$/),
  timeout: prefix(/^(-[sk]|--signal|--kill-after)$/, 1),
  xargs,
  zsh: bash,
};
