import { UNKNOWN } from "../core/values";
import type { Machine } from "./machine";
import { failureOptions, runExecutable, runScript } from "./processes";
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
}

/** Reads a job into the machine's trace. If it throws at a limit, the trace holds what came before. */
export function traceJob(job: Job, machine: Machine): void {
  const { flow, trace } = machine;
  const shell = newShell(machine);
  const given = (value: string | typeof UNKNOWN): string =>
    value === UNKNOWN ? machine.hole({ clues: "", pending: true }) : value;
  for (const [path, text] of job.files ?? []) machine.write(path, text);
  for (const [name, value] of job.environment ?? []) shell.scope.variables[name] = [given(value)];
  shell.stdin = given(job.stdin ?? "");

  try {
    flow.resuming("signal", () => {
      for (const script of job.scripts)
        if (job.interpreter) runScript(script, shell, undefined, failureOptions(job.interpreter));
        else runExecutable(script, shell);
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
  } finally {
    for (const [path, text] of machine.files) trace.written.push({ path, text });
  }
}
