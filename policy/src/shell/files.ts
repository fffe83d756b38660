import { posix } from "node:path";
import { matchesPattern } from "../core/patterns";
import { decodeBase64 } from "../read/decode";
import { baseName, flagValue, operands, splitOptions } from "./arguments";
import { hasPlaceholder } from "./machine";
import { type Program, type Shell, mayFail, print, readFile, resolvePath } from "./shell";

const isWithin = (directory: string, path: string): boolean => path === directory || path.startsWith(`${directory}/`);

function expandBraces(pattern: string): string[] {
  const match = pattern.length < 1024 && /(?<!\$)\{([^{},]*(?:,[^{},]*)+)\}/.exec(pattern);
  if (!match) return [pattern];
  const [before, after] = [pattern.slice(0, match.index), pattern.slice(match.index + match[0].length)];
  return match[1]!.split(",").map((choice) => before + choice + after);
}

function globCovers(pattern: string, path: string, recursive: boolean): boolean {
  const [wanted, actual] = [pattern.split("/"), path.split("/")];
  if (recursive ? wanted.length > actual.length : wanted.length !== actual.length) return false;
  return wanted.every((segment, index) => matchesPattern(segment, actual[index]!));
}

const remove: Program = (args, shell) => {
  const recursive = args.some((arg) => /^(-[a-zA-Z]*[rR]|--recursive$)/.test(arg));
  const patterns = operands(args)
    .flatMap(expandBraces)
    .map((pattern) => resolvePath(shell, pattern));
  shell.machine.remove((location) => patterns.some((pattern) => globCovers(pattern, location, recursive)));
};

const find: Program = (args, shell) => {
  if (!args.includes("-delete") && !args.some((arg) => /^(rm|shred)$/.test(baseName(arg)))) {
    print(shell, shell.machine.placeholder({ hints: "find" }));
    return mayFail(shell);
  }
  // A test of age or size may leave the file.
  if (args.some((arg) => /^(-[acm](time|min)|-size|-newer|-not|!)$/.test(arg))) return;
  const directory = resolvePath(shell, args[0] ?? ".");
  const name = flagValue(args, "-name", "-iname") ?? "*";
  shell.machine.remove((location) => isWithin(directory, location) && matchesPattern(name, baseName(location)));
};

const input = (args: string[], shell: Shell): string =>
  operands(args).length === 0
    ? shell.stdin
    : operands(args).reduce((text, path) => shell.machine.bounded(text + readFile(shell, path)), "");

const cat: Program = (args, shell) => print(shell, input(args, shell));

const tee: Program = (args, shell) => {
  const append = args.includes("-a") || args.includes("--append");
  for (const path of operands(args)) shell.machine.write(resolvePath(shell, path), shell.stdin, append);
  print(shell, shell.stdin);
};

const base64: Program = (args, shell) => {
  const text = input(
    args.filter((arg) => !/^\d+$/.test(arg)),
    shell,
  );
  const decodes = args.some((arg) => /^(-\w*[dD]|--decode$)/.test(arg));
  const result = hasPlaceholder(text) ? undefined : decodes ? decodeBase64(text) : Buffer.from(text).toString("base64");
  print(shell, result ?? shell.machine.placeholder(shell.machine.originOf(text)));
};

const copy: Program = (args, shell) => {
  const { options, rest } = splitOptions(args, /^-\w*[mog]$/);
  const [from, to, ...more] = operands(rest);
  if (!from || !to || more.length > 0 || options.includes("-d")) return;
  const target = to.endsWith("/") || to === "." ? posix.join(to, baseName(from)) : to;
  shell.machine.write(resolvePath(shell, target), readFile(shell, from));
};

const link: Program = (args, shell) => {
  const [target, name] = operands(args);
  if (!target || !name || !args.some((arg) => /^(-[a-zA-Z]*s|--symbolic$)/.test(arg))) return;
  const path = resolvePath(shell, name.endsWith("/") ? name + baseName(target) : name);
  shell.machine.links.set(
    path,
    resolvePath(shell, target.startsWith("/") || hasPlaceholder(target) ? target : `${posix.dirname(path)}/${target}`),
  );
};

const mktemp: Program = (args, shell) => {
  const directory = flagValue(args, "-p", "--tmpdir") ?? "/tmp";
  const template = operands(args).find((arg) => arg.includes("XXX")) ?? "tmp.XXX";
  const path = `${template.includes("/") ? template : `${directory}/${template}`}.${shell.machine.files.size}`;
  shell.machine.write(resolvePath(shell, path), "");
  print(shell, `${path}\n`);
};

const download =
  (...outputFlags: string[]): Program =>
  (args, shell) => {
    const url = args.find((arg) => arg.includes("://")) ?? operands(args).at(-1) ?? "";
    const text = shell.machine.placeholder({ hints: `${url} ${shell.machine.originOf(url).hints}`, downloaded: true });
    const named = args.findIndex((arg) => outputFlags.some((flag) => new RegExp(`^${flag}$`).test(arg)));
    const path = named < 0 ? baseName(url.split("?")[0]!) : args[named + 1];
    if (path && path !== "-" && !hasPlaceholder(baseName(path))) shell.machine.write(resolvePath(shell, path), text);
    print(shell, text);
    mayFail(shell);
  };

export const filePrograms: Record<string, Program> = {
  base64,
  cat,
  cp: copy,
  curl: download("-[a-zA-Z]*o", "--output"),
  dirname: (args, shell) => print(shell, posix.dirname(args.at(-1) ?? ".")),
  // Decoding base64 has already undone any gzip inside it.
  gunzip: cat,
  gzip: cat,
  zcat: cat,
  envsubst: (_, shell) => print(shell, shell.stdin),
  find,
  install: copy,
  ln: link,
  mktemp,
  mv: copy,
  rm: remove,
  shred: remove,
  sync: () => {},
  tee,
  unlink: remove,
  wget: download("-[a-zA-Z]*O", "--output-document"),
  which: (args, shell) => {
    print(shell, `/usr/bin/${args.at(-1)}\n`);
    mayFail(shell);
  },
};
