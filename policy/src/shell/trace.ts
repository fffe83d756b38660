import { LruCache } from "../core/lru-cache";
import { UNKNOWN } from "../core/values";
import { interpreter } from "./interpreter";
import { completeK3sNodes } from "./k3s";
import { Machine, type Trace } from "./machine";
import { failureOptions, runExecutable, runScript } from "./processes";
import { scheduledIn } from "./schedules";
import { newShell } from "./shell";
import { runUnitFile } from "./systemd";

/** Scripts for one host, with all that they are given. */
export interface Job {
  scripts: string[];
  /** The interpreter's arguments, such as `bash -e -c`. */
  interpreter?: string[];
  files?: Map<string, string>;
  environment?: Map<string, string | typeof UNKNOWN>;
  stdin?: string | typeof UNKNOWN;
  /** The files are an earlier job's, which has run those that start by themselves. */
  later?: boolean;
}

function runJob(job: Job, machine: Machine): void {
  const { flow, trace } = machine;
  const shell = newShell(machine, interpreter);
  const given = (value: string | typeof UNKNOWN): string =>
    value === UNKNOWN ? machine.placeholder({ hints: "", pending: true }) : value;
  for (const [path, text] of job.files ?? []) machine.write(path, text);
  for (const [name, value] of job.environment ?? []) shell.scope.variables[name] = [given(value)];
  shell.stdin = given(job.stdin ?? "");

  try {
    flow.resuming("signal", () => {
      for (const script of job.scripts)
        if (job.interpreter) runScript(script, shell, undefined, failureOptions(job.interpreter));
        else runExecutable(script, shell);
      if (job.later) return;
      // Units, and scripts that were written but not run, are there for something else to start.
      for (const [path, text] of machine.files) if (/\.service(\.d\/.*)?$/.test(path)) runUnitFile(text, shell);
      for (const [path, text] of machine.files)
        if (
          (text.startsWith("#!") || (path.endsWith(".sh") && job.files?.has(path))) &&
          /kube|ssh/.test(text) &&
          !machine.scriptsRun.has(text.trim())
        )
          runExecutable(text, shell);
    });
    for (const { credentials, outcome } of flow.live)
      for (const path of credentials) trace.leftBehind.set(path, new Set(trace.leftBehind.get(path)).add(outcome!));
    completeK3sNodes(machine);
    trace.scheduled.push(...scheduledIn(machine.files));
  } finally {
    for (const [path, text] of machine.files) trace.written.push({ path, text });
  }
}

export interface Result {
  trace: Trace;
  /** What stopped the reading, such as a limit. The trace holds all that came before. */
  error?: unknown;
  steps: number;
  /** Whether an unknown input ends up in a command, a file or a script. */
  needsInput: boolean;
}

function traceUncached(job: Job): Result {
  const machine = new Machine();
  const { trace } = machine;
  try {
    runJob(job, machine);
  } catch (error) {
    return { trace, error, steps: machine.steps, needsInput: true };
  }
  const files = trace.written.filter(({ path }) => !path?.startsWith("/dev/fd/")).map(({ text }) => text);
  const needsInput =
    trace.unreadable.some(({ pending }) => pending) ||
    trace.k3sNodes.some(({ options }) => [...options.values()].flat().some(({ origin }) => origin.pending)) ||
    trace.joins.some(({ config }) => config && config.text === undefined) ||
    [...trace.commands.values(), files].flat(2).some((text) => machine.originOf(text).pending);
  return { trace, steps: machine.steps, needsInput };
}

const cache = new LruCache<Result>();

/** Nodes often share a script and differ in what they send it. One reading serves all if the script only reads that as data. */
export function traceJob(job: Job): Result {
  const { scripts, files, environment, stdin } = job;
  if (files?.size || environment?.size) return traceUncached(job);
  const key = [job.interpreter?.join(" "), stdin === undefined, ...scripts].join("\0");
  const general = cache.get(key, () => traceUncached({ ...job, stdin: stdin === undefined ? undefined : UNKNOWN }));
  return typeof stdin === "string" && general.needsInput ? traceUncached(job) : general;
}
