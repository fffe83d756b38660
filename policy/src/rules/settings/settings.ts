import { type Resource, memoize } from "../../core/resource";
import { type Fields, UNKNOWN, dig, fields, list, text, texts } from "../../core/values";
import { commandsOf, contentsOf, k3sNodesOf } from "../../read/contents";
import { flagValues, operands } from "../../shell/arguments";

/** What one command line or one piece of config says about a component, in the words of its flags. */
export interface Settings {
  at: string;
  component: "kubelet" | "API server";
  /** A flag whose value is not known has none. */
  flags: Map<string, string | undefined>;
  /** These are all of its flags, so the binary's defaults hold for the rest. */
  complete?: boolean;
  /** It comes from a place that earlier releases did not read. */
  isNew?: boolean;
}

type Flags = Settings["flags"];

const LISTS = /^(authorization-mode|(en|dis)able-admission-plugins)$/;

function flagsOf(entries: [string, unknown][]): Flags {
  const flags: Flags = new Map();
  for (const [written, value] of entries) {
    if (value === undefined || value === null) continue;
    const name = written.replace(/^-+/, "").replaceAll("_", "-");
    const known = list(value).includes(UNKNOWN) ? undefined : texts(value).join(",");
    const all = LISTS.test(name) && flags.has(name) ? flags.get(name) && known && `${flags.get(name)},${known}` : known;
    flags.set(name, all?.includes("$") || all?.includes("{{") ? undefined : all);
  }
  return flags;
}

function parseFlags(args: string[]): Flags {
  return flagsOf(
    args.flatMap((arg, index): [string, unknown][] => {
      const [, name, value] = /^--([\w-]+)(?:=(.*))?$/s.exec(arg) ?? [];
      if (!name) return [];
      return [
        [
          name,
          value?.replace(/^["']|["']$/g, "") ?? (/^anonymous.auth$/.test(name) ? "true" : (args[index + 1] ?? "")),
        ],
      ];
    }),
  );
}

const words = (line: string): string[] => line.split(/\s+/).map((word) => word.replace(/^["']/, ""));

/** kubeadm has a map up to v1beta3 and a list of names and values since. Other tools have a list of flags. */
function extraArgs(args: unknown): Flags {
  if (!Array.isArray(args)) return flagsOf(Object.entries(fields(args)));
  const pairs = args
    .map(fields)
    .flatMap(({ name, value }): [string, unknown][] => (text(name) ? [[text(name)!, value]] : []));
  return new Map([...flagsOf(pairs), ...parseFlags(texts(args).map((arg) => arg.replace(/^-*/, "--")))]);
}

/** Other programs have settings with the same names, and a fragment of config has no kind. */
const mentionsKubelet = memoize((resource: Resource): boolean => {
  const { texts: all, mappings } = contentsOf(resource);
  const words = [resource.name, resource.type, ...all.flatMap(({ text: content, path = "" }) => [content, path])];
  return [...words, ...mappings.map(({ key }) => key)].some((word) => /kubelet/i.test(word));
});

function kubeletFields(config: Fields, key: string, resource: Resource): Flags {
  const named = key === "kubelet" ? config : {};
  const mode = dig(config, "authorization", "mode") ?? named.authorizationMode;
  const flags = flagsOf([
    ["anonymous-auth", dig(config, "authentication", "anonymous", "enabled") ?? named.anonymousAuth],
    ["authorization-mode", mode],
    ["read-only-port", config.readOnlyPort],
    ["read-only-port", /^true$/i.test(text(config.insecureKubeletReadonlyPortEnabled) ?? "") ? 10255 : undefined],
  ]);
  const unmistakable = /^(Webhook|AlwaysAllow)$/.test(text(mode) ?? "") || flags.get("read-only-port") === "10255";
  return flags.size === 0 || unmistakable || mentionsKubelet(resource) ? flags : new Map();
}

function apiServerFields(config: Fields): Flags {
  const isOpen =
    config.kind === "AuthenticationConfiguration" && list(dig(config, "anonymous", "conditions")).length === 0;
  const authorizers = config.kind === "AuthorizationConfiguration" ? list(config.authorizers) : undefined;
  return flagsOf([
    ["anonymous-auth", isOpen ? dig(config, "anonymous", "enabled") : undefined],
    ["authorization-mode", authorizers?.map((authorizer) => dig(authorizer, "type"))],
  ]);
}

function* inConfig(resource: Resource): Iterable<Settings> {
  for (const { at, key, value } of contentsOf(resource).mappings) {
    yield { at, component: "kubelet", flags: kubeletFields(value, key, resource) };
    yield { at, component: "API server", flags: apiServerFields(value) };
    const forKubelet = value.kubeletExtraArgs ?? (key === "kubelet" ? (value.extraArgs ?? value.flags) : undefined);
    const forApiServer = value.apiServerExtraArgs ?? (key === "apiServer" ? value.extraArgs : undefined);
    const read = (args: unknown): Flags => (typeof args === "string" ? parseFlags(words(args)) : extraArgs(args));
    if (forKubelet) yield { at, component: "kubelet", flags: read(forKubelet) };
    if (forApiServer) yield { at, component: "API server", flags: read(forApiServer) };
  }
}

function* inCommands(resource: Resource): Iterable<Settings> {
  for (const { at, program, args } of commandsOf(
    resource,
    /^(hyperkube|kubelet|kube-apiserver|sed|k3s|rke2|.*\.sh)$/,
  )) {
    const binary = program === "hyperkube" ? args[0] : program;
    if (binary === "kubelet" || binary === "kube-apiserver") {
      const flags = parseFlags(args);
      const starts = ["kubeconfig", "pod-manifest-path", "etcd-servers"].some((name) => flags.has(name));
      const complete =
        starts && !args.some((arg, index) => arg.startsWith("$") && !/^--[\w-]+$/.test(args[index - 1] ?? ""));
      yield { at, component: binary === "kubelet" ? "kubelet" : "API server", flags, complete };
    }
    // The EKS bootstrap script and k3s pass flags on.
    for (const line of flagValues(args, "--kubelet-extra-args"))
      yield { at, component: "kubelet", flags: parseFlags(words(line)) };
    const passed = flagValues(args, "--kubelet-arg");
    if (passed.length > 0) yield { at, component: "kubelet", flags: extraArgs(passed) };
    if (program === "sed" && /kubelet|kube-apiserver/.test(args.at(-1) ?? "")) yield* inEdits(at, args);
  }
}

/** What `sed 's/old/new/'` puts into a component's config. */
function* inEdits(at: string, args: string[]): Iterable<Settings> {
  const component = args.at(-1)!.includes("kube-apiserver") ? "API server" : "kubelet";
  for (const edit of operands(args).filter((arg) => /^s\W/.test(arg))) {
    const added = edit.split(edit[1]!)[2] ?? "";
    const inYaml = flagsOf([
      ["authorization-mode", /mode"?: *"?(AlwaysAllow)/.exec(added)?.[1]],
      ["read-only-port", /readOnlyPort"?: *(\d+)/.exec(added)?.[1]],
    ]);
    yield { at, component, flags: new Map([...parseFlags(words(added)), ...inYaml]) };
  }
}

/** Environment files and systemd drop-ins, such as /etc/default/kubelet. */
function* inVariables(resource: Resource): Iterable<Settings> {
  for (const { at, text: content, derived, commandLine } of contentsOf(resource).texts) {
    if (commandLine || (!derived && content.startsWith("#")) || !content.includes("KUBELET_")) continue;
    for (const [, line = ""] of content
      .replaceAll("\\\n", " ")
      .matchAll(/^[ \t]*(?:Environment="?|export )?KUBELET_\w+=(.*)$/gm))
      yield { at, component: "kubelet", flags: parseFlags(words(line)) };
  }
}

/** k3s and RKE2 hand these on to the components that they start. */
function* inK3s(resource: Resource): Iterable<Settings> {
  for (const { at, options } of k3sNodesOf(resource)) {
    const passed = (name: string): Flags => extraArgs(options.get(name)?.map((value) => value.text) ?? []);
    yield { at, component: "kubelet", flags: passed("kubelet-arg"), isNew: true };
    yield { at, component: "API server", flags: passed("kube-apiserver-arg"), isNew: true };
  }
}

export const settingsOf = memoize((resource: Resource): Settings[] =>
  [...inConfig(resource), ...inCommands(resource), ...inVariables(resource), ...inK3s(resource)].filter(
    ({ flags }) => flags.size > 0,
  ),
);
