import { flagValue, flagValues, hasSwitch, kubeadmWords } from "./arguments";
import type { Outcome } from "./flow";
import { isPlaceholder } from "./machine";
import { type Program, type Shell, mayFail, print, readFile, resolvePath } from "./shell";

export const BOOTSTRAP_KUBECONFIG = "/etc/kubernetes/bootstrap-kubelet.conf";
/** The hint on output that holds the key to the uploaded CA keys. */
export const CERTIFICATE_KEY = "<certificate-key>";
const SECRET_FLAGS = ["--token", "--discovery-token", "--tls-bootstrap-token", "--certificate-key"];

export function looksLikeJoin(text: string): boolean {
  return /\bkubeadm\s[^\n]{0,200}\bjoin\s[^\n]{0,200}(--|\\|\$)/.test(text) || /\bkubeadm join --/.test(text);
}

/** The files that hold a way into the cluster while a join runs. */
function credentialsOf(args: string[], config: { path: string; text?: string } | undefined, shell: Shell): string[] {
  const { text } = config ?? {};
  const paths = [
    config && (text === undefined || /(token|certificateKey)"?\s*:/i.test(text)) ? config.path : undefined,
    /kubeConfigPath"?:\s*["']?([^\s"',]+)/.exec(text ?? "")?.[1],
    flagValue(args, "--discovery-file"),
    ...flagValues(args, ...SECRET_FLAGS).map((value) => shell.machine.sources.get(value)),
  ];
  const onDisk = paths.filter((path): path is string => !!path && !/^(-$|\/dev\/(stdin|fd\/)|https:)/.test(path));
  return [BOOTSTRAP_KUBECONFIG, ...onDisk.map((path) => resolvePath(shell, path))];
}

function join(args: string[], shell: Shell): void {
  const { flow, trace } = shell.machine;
  const path = flagValue(args, "--config");
  const text = path === undefined ? "" : readFile(shell, path);
  const config =
    path === undefined ? undefined : { path, text: isPlaceholder(text) || !text.trim() ? undefined : text };
  trace.joins.push({ controlPlane: hasSwitch(args, "--control-plane"), config });
  shell.machine.recordInput(text);

  const paths = credentialsOf(args, config, shell).map((credential) => shell.machine.locate(credential));
  for (const credential of paths) shell.machine.credentials.add(credential);
  shell.machine.countSteps(shell.machine.credentials.size);
  const end = (outcome: Outcome) => (): void => {
    flow.update(({ credentials }) => ({
      outcome,
      ok: outcome === "succeeded",
      credentials: [...new Set([...credentials, ...paths])].sort(),
    }));
    if (outcome === "interrupted") flow.stop("signal");
  };
  flow.either([end("succeeded"), end("failed"), end("interrupted")]);
}

export const kubeadm: Program = (args, shell) => {
  const [verb, word, phase] = kubeadmWords(args);
  const dryRun = ["--help", "-h", "--dry-run"].some((flag) => hasSwitch(args, flag));
  // Of a join's phases, only this one writes the bootstrap kubeconfig.
  if (verb === "join" && !dryRun && (word !== "phase" || phase === "kubelet-start")) return join(args, shell);
  if (verb === "reset" && word !== "phase") shell.machine.remove((location) => location === BOOTSTRAP_KUBECONFIG);
  shell.machine.recordInput(shell.stdin);
  const hints = [args.includes("--print-join-command") && "join", phase === "upload-certs" && CERTIFICATE_KEY];
  print(shell, shell.machine.placeholder({ hints: hints.filter(Boolean).join(" ") }));
  mayFail(shell);
};
