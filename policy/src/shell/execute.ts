import { matchesPattern } from "../core/patterns";
import { append } from "../core/values";
import { baseName, flagValue } from "./arguments";
import { builtins, jump } from "./builtins";
import { filePrograms } from "./files";
import { noteBinary, noteInstaller } from "./k3s";
import { kubeadm, looksLikeJoin } from "./kubeadm";
import { hasPlaceholder, isPlaceholder } from "./machine";
import { runExecutable, runScript, runTrap } from "./processes";
import { noteSchedule } from "./schedules";
import { type Code, type Program, type Shell, mayFail, print, resolvePath } from "./shell";
import { systemdRun } from "./systemd";
import { noteUpload } from "./uploads";
import { wrappers } from "./wrappers";

/** Programs whose arguments are text, whatever they say. */
const HANDLES_TEXT =
  /^(log\w*|info|warn\w*|error|die|fail|fatal|debug|say|wall|notify.*|mailx?|[ef]?grep|rg|sed|g?awk|jq|yq|git|gh|man|p(grep|kill)|apt.*|yum|dnf)$/;
const BINARIES = /^(kube(ctl|let|-apiserver)|crictl|helm|ctr|containerd|runc|etcdctl|cilium|calicoctl|k3s)$/;

const programs = new Map<string, Program>(
  Object.entries({ ...builtins, ...filePrograms, ...wrappers, kubeadm, "systemd-run": systemdRun }),
);

function callFunction(body: Code, args: string[], shell: Shell): void {
  const shadowed = new Map<string, string[] | undefined>();
  const inner = { ...shell, args, shadowed, calls: [...shell.calls, body] };
  shell.machine.nested(() => shell.machine.flow.resuming("return", () => shell.interpreter.run(body, inner)));
  runTrap("RETURN", inner);
  for (const [name, value] of shadowed) shell.scope.variables[name] = value;
}

/** The name of the command is not known: it may be any function that fits it, or code from somewhere else. */
function executeUnknown([name = "", ...args]: string[], shell: Shell): void {
  const { machine, scope } = shell;
  const origin = machine.originOf(name);
  const isVariable = isPlaceholder(name) && !name.startsWith("${_");
  const joins = args[0] === "join" && args.some((arg) => /^--(discovery-|tls-bootstrap-token)/.test(arg));
  if (joins || (isVariable && args.length > 0 && /kubeadm/i.test(name))) return execute(["kubeadm", ...args], shell);
  if (isVariable && args.length > 0 && /sudo/i.test(name)) return execute(args, shell);
  if (!noteInstaller(origin, args.length > 0 ? args : (shell.args ?? []), shell)) machine.trace.unreadable.push(origin);

  const pattern = name.replace(/\$\{\w+\}/g, "*");
  const candidates: Code[] = [];
  if (!/^\$\{_\d+\}$/.test(name))
    for (const candidate in scope.functions) {
      machine.countSteps();
      const body = scope.functions[candidate]!;
      if (matchesPattern(pattern, candidate) && !shell.calls.includes(body)) candidates.push(body);
    }
  // From inside a guess, guess no further: the combinations would be endless.
  if (shell.guessing || candidates.length === 0) return executeExternal(name, args, shell);
  machine.flow.either(candidates.map((body) => () => callFunction(body, args, { ...shell, guessing: true })));
}

/** A program of which nothing is known. It may be a wrapper, such as `retry 5 ...` or `docker exec node ...`. */
function executeExternal(name: string, args: string[], shell: Shell): void {
  const { machine } = shell;
  if (!HANDLES_TEXT.test(name)) {
    const start = args.findIndex((arg) => baseName(arg) === "kubeadm");
    const rest = args.slice(start + 1);
    if (start >= 0 && rest.some((arg) => /^(join|init|token)$/.test(arg)) && rest.some((arg) => arg.startsWith("--")))
      return execute(args.slice(start), shell);
    const script = args.find(looksLikeJoin);
    if (script) return runScript(script.replace(/^--?[\w-]+=/, ""), shell);
  }
  machine.recordInput(shell.stdin);
  const words = args.join(" ").slice(0, 1000);
  const origin = machine.originOf(`${words} ${shell.stdin.slice(0, 1000)}`);
  const downloaded = origin.downloaded || /^(aws|az|azcopy|gcloud|gsutil|vault)$/.test(name);
  const encrypted = origin.encrypted || /^(age|gpg2?|sops)$/.test(name) || (name === "openssl" && args[0] === "enc");
  const output = machine.placeholder({ hints: `${words} ${origin.hints}`, downloaded, encrypted });
  if (downloaded && args.some((arg) => /^(cp|copy|download)$/.test(arg)))
    machine.write(resolvePath(shell, flagValue(args, "--file", "-f") ?? args.at(-1)!), output);
  if (name === "tar" || name === "unzip") machine.trace.unpacks ||= /^-?\w*x/.test(args[0] ?? "") && shell.stdin !== "";
  print(shell, output);
  mayFail(shell);
}

/** Acts out one command. */
export function execute(argv: string[], shell: Shell): void {
  const { machine, scope } = shell;
  const [path, ...args] = argv;
  if (path === undefined || jump(argv, shell)) return;
  machine.countSteps(argv.length >> 4);
  machine.flow.setStatus(true);
  const body = scope.functions[path];
  if (body && !shell.calls.includes(body)) return callFunction(body, args, shell);

  const name = baseName(path);
  if (hasPlaceholder(name)) return executeUnknown([name, ...args], shell);
  append(machine.trace.commands, name, args);
  for (const note of [noteBinary, noteSchedule, noteUpload]) note(name, args, shell);
  const program = programs.get(name);
  if (program) return machine.nested(() => program(args, shell));
  if (BINARIES.test(name)) return executeExternal(name, args, shell);

  const places = path.includes("/") ? [resolvePath(shell, path)] : [`/usr/local/bin/${name}`, `/usr/bin/${name}`];
  const script = places.map((place) => machine.files.get(place)).find(Boolean);
  if (script) return runExecutable(script, shell, args);
  if ((path.includes("/") || name.endsWith(".sh")) && !noteInstaller({ hints: name }, args, shell))
    machine.trace.unreadable.push({ hints: name });
  executeExternal(name, args, shell);
}
