import { isFalse } from "../core/values";
import { flagValue, flagValues, splitOptions } from "./arguments";
import { inProcess, runScript } from "./processes";
import { type Program, type Shell, fork, setEnvironment } from "./shell";

/** systemd runs a unit's stop hooks and removes its runtime directory however the unit ends. */
function runUnit(
  properties: string[],
  parent: Shell,
  start: (shell: Shell, values: (name: string) => string[]) => void,
): void {
  const values = (name: string): string[] =>
    properties.flatMap((line) => (line.startsWith(`${name}=`) ? line.slice(name.length + 1).trim() : []));
  const shell = { ...fork(parent), tested: false };
  shell.scope.directory = values("WorkingDirectory").at(-1) ?? "/";
  for (const line of values("Environment")) setEnvironment(shell, line.match(/(?<=")\w+=[^"]*|\b\w+=\S*/g) ?? []);
  const preserved = values("RuntimeDirectoryPreserve").some((value) => !isFalse(value));
  const directories = preserved ? [] : values("RuntimeDirectory").flatMap((names) => names.split(" "));

  inProcess(
    shell,
    { errexit: true },
    (child) => start(child, values),
    () => {
      for (const line of values("ExecStopPost")) runScript(withoutPrefixes(line), shell);
      shell.machine.remove((location) => directories.some((name) => location.startsWith(`/run/${name}/`)));
    },
  );
}

const withoutPrefixes = (line: string): string => line.replace(/^[-@:+!]+/, "");

export const systemdRun: Program = (args, parent) => {
  const valued = /^(-[pEuHM]|--(property|setenv|unit|description|slice|service-type|[ug]id|working-directory|on-\w+))$/;
  const { options, rest } = splitOptions(args, valued);
  const directory = flagValue(options, "--working-directory");
  const properties = [
    ...flagValues(options, "-p", "--property"),
    ...(directory ? [`WorkingDirectory=${directory}`] : []),
  ];
  runUnit(properties, parent, (shell) => {
    setEnvironment(shell, flagValues(options, "-E", "--setenv"));
    const expand = (arg: string): string =>
      shell.machine.bounded(arg.replace(/\$\{(\w+)\}/g, (whole, name) => shell.scope.variables[name]?.[0] ?? whole));
    shell.interpreter.execute(rest.map(expand), shell);
  });
};

export function runUnitFile(text: string, parent: Shell): void {
  const lines = text
    .replaceAll("\\\n", " ")
    .split("\n")
    .map((line) => line.trim());
  runUnit(lines, parent, (shell, values) => {
    for (const line of ["ExecStartPre", "ExecStart", "ExecStartPost"].flatMap(values)) {
      runScript(withoutPrefixes(line), shell);
      if (!line.startsWith("-"))
        shell.machine.flow.stop(
          "exit",
          shell.machine.flow.take(({ ok }) => !ok),
        );
    }
  });
}
