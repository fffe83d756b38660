import path from "node:path";

const pathOptions = [
  "--config-file",
  "--event-log",
  "--file",
  "--import-file",
  "--out",
  "--plan",
  "--policy-pack",
  "--policy-pack-config",
  "--save-plan",
];

/** Pulumi runs in the stack's folder, but people mean their paths from where they stand. */
export function withAbsolutePaths(args: string[], from: string): string[] {
  return args.map((arg, index) => {
    if (pathOptions.includes(args[index - 1] ?? "")) return arg && path.resolve(from, arg);
    const option = pathOptions.find((name) => arg.startsWith(`${name}=`));
    const value = option && arg.slice(option.length + 1);
    return value ? `${option}=${path.resolve(from, value)}` : arg;
  });
}
