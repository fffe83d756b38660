import type { Resource } from "../core/resource";
import { type Fields, UNKNOWN, dig, fields, isFields, list, text, texts } from "../core/values";
import type { Job } from "../shell/trace";
import { decodeLayer } from "./decode";

const shellQuote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;
const lineOf = (command: unknown): string =>
  Array.isArray(command) ? command.map((word) => shellQuote(text(word) ?? "${_}")).join(" ") : (text(command) ?? "");

function decoded(content: unknown): string {
  return typeof content === "string"
    ? (decodeLayer(content) ?? content)
    : content instanceof Uint8Array
      ? decoded(Buffer.from(content).toString("base64"))
      : "${_}";
}

/** The files of cloud-config, Cluster API, Ignition and Butane. */
function filesOf(config: Fields): Map<string, string> {
  const files = new Map<string, string>();
  const add = (path: string | undefined, content: unknown, append?: unknown): void => {
    if (path && content !== undefined) files.set(path, (append ? (files.get(path) ?? "") : "") + decoded(content));
  };
  for (const file of [config.write_files, config.files, dig(config, "storage", "files")].flatMap(list).map(fields))
    add(
      text(file.path),
      file.content ?? dig(file, "contents", "inline") ?? dig(file, "contents", "source"),
      file.append,
    );
  for (const unit of list(dig(config, "systemd", "units")).map(fields)) {
    const path = `/etc/systemd/system/${text(unit.name)}`;
    add(path, unit.contents);
    for (const dropIn of list(unit.dropins).map(fields)) add(`${path}.d/${text(dropIn.name)}`, dropIn.contents);
  }
  return files;
}

const COMMAND_LISTS = ["bootcmd", "runcmd", "preKubeadmCommands", "postKubeadmCommands", "runCommand"];

/** What a mapping asks a host to do, if it is cloud-config or one of its relatives. */
export function jobIn(config: Fields): Job | undefined {
  const scripts = COMMAND_LISTS.filter((key) => Array.isArray(config[key])).map((key) =>
    list(config[key]).map(lineOf).join("\n"),
  );
  const writesFiles = ["write_files", "ignition", "variant", "joinConfiguration"].some((key) => key in config);
  return scripts.length > 0 || writesFiles ? { scripts, files: filesOf(config) } : undefined;
}

/** What a container runs. An image's entry point is guessed from the image's name. */
export function containerJob(container: Fields): Job | undefined {
  const image = /([^/:@]+)(:[^/]*)?$/.exec(text(container.image)?.slice(0, 300) ?? "")?.[1];
  if (!image || !(Array.isArray(container.command) || Array.isArray(container.args))) return undefined;
  const line = lineOf([...list(container.command ?? image), ...list(container.args)]);
  return /kubeadm|kubelet|apiserver/.test(line) ? { scripts: [line] } : undefined;
}

/** A script that a resource runs itself. */
export interface ScriptInput extends Omit<Job, "scripts"> {
  at: string;
  script: unknown;
  /** The script is an argument of a shell, so it shows in the host's process list. */
  commandLine?: boolean;
  /** Addresses of scripts that are fetched. */
  urls?: string[];
}

function environmentOf(entries: [unknown, unknown][]): Job["environment"] {
  return new Map(entries.map(([name, value]) => [text(name) ?? "", text(value) ?? UNKNOWN]));
}

function commandScripts({ stdin, environment, interpreter, ...props }: Fields): ScriptInput[] {
  return ["create", "update", "delete"].map((at) => ({
    at,
    script: props[at],
    commandLine: true,
    stdin: typeof stdin === "string" || stdin === UNKNOWN ? stdin : undefined,
    environment: environmentOf(Object.entries(fields(environment))),
    interpreter: Array.isArray(interpreter) ? texts(interpreter) : undefined,
  }));
}

function runCommandScripts({ source, parameters, protectedParameters }: Fields): ScriptInput[] {
  const given = [parameters, protectedParameters].flatMap(list).map(fields);
  const environment = environmentOf(given.map(({ name, value }) => [name, value]));
  return [{ at: "source.script", script: dig(source, "script"), environment, urls: texts(dig(source, "scriptUri")) }];
}

/** The classic Azure provider takes an extension's settings as JSON text. */
function settingsOf(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return undefined;
  }
}

/** The scripts of an Azure custom script extension, on its own or inside a scale set. */
export function extensionScripts(extension: Fields, prefix: string): ScriptInput[] {
  if (!texts(extension.type, extension.typePropertiesType).some((type) => /^customscript/i.test(type))) return [];
  return ["settings", "protectedSettings"].flatMap((key): ScriptInput[] => {
    const settings = settingsOf(extension[key]);
    if (!isFields(settings)) return [{ at: prefix + key, script: settings === UNKNOWN ? UNKNOWN : undefined }];
    return [
      { at: `${prefix}${key}.commandToExecute`, script: settings.commandToExecute, commandLine: true },
      { at: `${prefix}${key}.script`, script: settings.script, urls: texts(settings.fileUris) },
    ];
  });
}

export const isCommand = ({ type }: Resource): boolean => /^command:(local|remote):Command$/.test(type);

export function scriptsOf(resource: Resource): ScriptInput[] {
  const { type, props } = resource;
  if (isCommand(resource)) return commandScripts(props);
  if (/^azure(-native)?:.*RunCommand/.test(type)) return runCommandScripts(props);
  if (type === "pulumi-nodejs:dynamic/azure:RunCommand") return [{ at: "script", script: props.script }];
  if (/^aws:ssm\b.*:Association$/.test(type))
    return [{ at: "parameters.commands", script: dig(props, "parameters", "commands") }];
  return [];
}
