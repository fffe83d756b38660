/** Readers for a command's arguments. */

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function operands(args: string[]): string[] {
  return args.filter((arg) => arg === "-" || !arg.startsWith("-"));
}

/** Every value of a flag, written as `--name=value` or as `--name value`. */
export function flagValues(args: string[], ...names: string[]): string[] {
  return args.flatMap((arg, index) => {
    if (names.includes(arg)) return args[index + 1] ?? [];
    const name = names.find((candidate) => arg.startsWith(`${candidate}=`));
    return name ? arg.slice(name.length + 1) : [];
  });
}

export function flagValue(args: string[], ...names: string[]): string | undefined {
  return flagValues(args, ...names).at(-1);
}

/** Whether a boolean flag is on. Go's flags take a boolean's value only after `=`. */
export function hasSwitch(args: string[], name: string): boolean {
  return args.some((arg) => arg === name || (arg.startsWith(`${name}=`) && /=(t|true|1)$/i.test(arg)));
}

/**
 * Splits leading options from what follows them.
 * @param valued Matches the options that take the next argument as their value.
 */
export function splitOptions(args: string[], valued?: RegExp): { options: string[]; rest: string[] } {
  let end = 0;
  while (args[end]?.startsWith("-") && args[end] !== "--") end += valued?.test(args[end]!) ? 2 : 1;
  return { options: args.slice(0, end), rest: args.slice(args[end] === "--" ? end + 1 : end) };
}

/** The words after `kubeadm` that are not flags, global flags' values aside. */
export function kubeadmWords(args: string[]): string[] {
  return operands(
    args.filter((_, index) => !/^(-v|--v|--rootfs|--log-file|--kubeconfig)$/.test(args[index - 1] ?? "")),
  );
}
