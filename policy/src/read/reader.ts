import { LimitExceeded, enforce, limits } from "../core/limits";
import type { Resource } from "../core/resource";
import { type Fields, UNKNOWN, isFields, text as textOf } from "../core/values";
import { Machine, type Trace } from "../shell/machine";
import { type Job, traceJob } from "../shell/trace";
import { decodeBase64, decodeLayer, mimeParts } from "./decode";
import { parseDocuments } from "./documents";
import { type ScriptInput, containerJob, extensionScripts, jobIn, scriptsOf } from "./jobs";
import type { Contents, Place } from "./types";

const BOOT_KEY =
  /^((guestinfo\.)?user[-_]?data(base64|raw)?|custom[-_]?data|cloud[-_]?(init|config)(userdata)?|(metadata)?startup[-_]?script)$/i;
const BOOT_URL_KEY = /^startup-script-url$/;
const PROTECTED_KEY = /^(stdin|environment|protectedParameters|protectedSettings)$/;

/** Parsing is the costly part, so plain data is parsed only if it has a word that some rule looks for. */
const WORTH_PARSING =
  /(Kubelet|Init|Join|Cluster|Authorization|Authentication)Configuration|rbac\.authorization\.k8s\.io|bootstrap\.kubernetes\.io|kube-apiserver|client-key-data|kind"?: *"?Config\b|"ignition"|runcmd|runCommand|write_files|readOnlyPort|anonymous"?:|AlwaysAllow|[eE]xtraArgs|unsafeSkipCA|ssh_pwauth/;
const DOCUMENT = /^(#cloud-config|## ?template: *jinja\s+#cloud-config|---|\{\s*"|[\w.-]+:(\s|$))/;
const BASE64_RUN = /[A-Za-z0-9+/]{40,}={0,2}/g;

interface Position extends Place {
  /** Inside an embedded document, where `at` stays the property that holds it. */
  embedded?: boolean;
  layers: number;
}

/** `{ op: "add", path: "/a/b", value }` is read as `{ a: { b: value } }`. */
function patched({ op, path, value }: Fields): unknown {
  if ((op !== "add" && op !== "replace") || typeof path !== "string" || !path.startsWith("/")) return undefined;
  return path
    .split("/", 20)
    .slice(1)
    .reduceRight((inner, key) => (/^(-|\d+)$/.test(key) ? [inner] : { [key]: inner }), value);
}

/** Takes one resource apart. */
export class Reader {
  readonly contents: Contents = {
    texts: [],
    mappings: [],
    traces: [],
    scheduled: [],
    scripts: [],
    hidden: [],
    exceeded: [],
  };
  private readonly seen = new Map<string, Set<string>>();
  private readonly scriptProperties = new Set<string>();
  /** The scripts of a MIME message, until its cloud-config has written its files. */
  private pendingScripts: string[] = [];
  private steps = 0;
  /** Counted apart, so that a cron job cannot push a stack that passed over the limit. */
  private scheduledSteps = 0;
  private embeddedBytes = 0;
  private isAzure = false;

  readResource(resource: Resource): void {
    const root: Position = { at: "", channel: "other", layers: 0 };
    this.isAzure = resource.type.startsWith("azure");
    if (resource.exceeded) this.contents.exceeded.push({ ...root, limit: resource.exceeded });
    const scripts = scriptsOf(resource);
    for (const script of scripts) this.readScriptInput(script);
    // The public parameters of a run command are as exposed as its script.
    const channel = this.isAzure && scripts.length > 0 ? "boot" : "other";
    this.attempt(root, () => this.walk(resource.props, "", { ...root, channel }, 0));
  }

  /** One unreadable value costs only itself. */
  private attempt(position: Position, read: () => void): void {
    try {
      read();
    } catch (error) {
      this.noteFailure(position, error);
    }
  }

  private noteFailure(position: Position, error: unknown): void {
    const limit = (error as Error).name === "RangeError" ? new LimitExceeded("nesting") : error;
    if (limit instanceof LimitExceeded) this.contents.exceeded.push({ ...position, limit });
    else this.contents.hidden.push({ ...position, reason: "it is malformed" });
  }

  private walk(value: unknown, key: string, position: Position, depth: number): void {
    if (BOOT_KEY.test(key) && (typeof value === "string" || value === UNKNOWN))
      return this.readScript(value, { ...position, channel: "boot" });
    if (BOOT_URL_KEY.test(key) && (typeof value === "string" || value === UNKNOWN))
      this.noteDownloads([textOf(value) ?? ""], position);
    if (typeof value === "string") return this.readData(value, position, key);
    if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return;
    enforce("nesting", position.embedded ? depth : 0);
    if (isFields(value)) this.readMapping(value, key, position, depth);

    for (const [name, member] of Object.entries(value)) {
      const step = Array.isArray(value) ? `[${name}]` : position.at ? `.${name}` : name;
      const at = position.embedded ? position.at : position.at + step;
      // Scripts have been read already, and names with two underscores are Pulumi's own.
      if (name.startsWith("__") || (!position.embedded && this.scriptProperties.has(at))) continue;
      const channel = !position.embedded && PROTECTED_KEY.test(name) ? "protected" : position.channel;
      // Google's native provider lists metadata as keys and values.
      const label = name === "value" ? textOf((value as Fields).key ?? (value as Fields).name) : undefined;
      this.walk(member, Array.isArray(value) ? key : (label ?? name), { ...position, at, channel }, depth + 1);
    }
  }

  private readMapping(value: Fields, key: string, position: Position, depth: number): void {
    this.contents.mappings.push({ ...position, value, key });
    const job = jobIn(value) ?? containerJob(value);
    if (job) this.run(job, "preKubeadmCommands" in value ? { ...position, channel: "boot" } : position);
    const patch = patched(value);
    if (patch) this.walk(patch, "", { ...position, embedded: true }, depth + 1);
    if (this.isAzure && !position.embedded)
      for (const script of extensionScripts(value, position.at && `${position.at}.`)) this.readScriptInput(script);
  }

  private readScriptInput({ at, script, commandLine, urls = [], ...job }: ScriptInput): void {
    const channel = !this.isAzure ? "other" : at.includes("protectedSettings") ? "protected" : "boot";
    const position: Position = { at, channel, commandLine, layers: 0 };
    this.scriptProperties.add(at);
    if (urls.length > 0) this.noteDownloads(urls, position);
    if (typeof script === "string" || script === UNKNOWN) this.readScript(script, position, job);
  }

  private noteDownloads(urls: string[], position: Position): void {
    const { trace } = new Machine();
    trace.unreadable.push({ hints: urls.join(" "), downloaded: true });
    this.contents.traces.push({ ...position, ...trace });
  }

  private readScript(script: string | typeof UNKNOWN, position: Position, job?: Omit<Job, "scripts">): void {
    this.contents.scripts.push(position);
    if (script === UNKNOWN)
      this.contents.hidden.push({ ...position, reason: "its value is not known until the update" });
    else this.attempt(position, () => this.readText(script, position, undefined, job ?? {}));
  }

  private readData(text: string, position: Position, path?: string): void {
    this.attempt(position, () => this.readText(text, position, path));
  }

  /** @param job Given when the text is meant to be run. */
  private readText(raw: string, position: Position, path?: string, job?: Omit<Job, "scripts">): void {
    if (position.embedded) enforce("decoded", (this.embeddedBytes += raw.length));
    const unix = raw.replaceAll("\r\n", "\n");
    const text = unix.trim();
    this.contents.texts.push({ ...position, text, path });
    if (!job && (text.length < 8 || !this.isNew(text, position))) return;
    const inner = { ...position, embedded: true, layers: position.layers + 1 };
    const readInner = (part: string): void => {
      enforce("encodings", inner.layers);
      this.attempt(position, () => this.readText(part, inner, path, job));
    };

    const decoded = position.commandLine && job ? undefined : decodeLayer(text);
    if (decoded !== undefined) return readInner(decoded);
    // An archive, or fields with a NUL between them.
    if (!job && text.includes("\0")) return text.split("\0").filter(Boolean).forEach(readInner);
    const parts = job && mimeParts(text);
    if (parts) return this.readParts(parts, inner, readInner);

    if (job && text.startsWith("#include")) this.readScriptInput({ at: position.at, script: undefined, urls: [text] });
    else if (job ? !position.commandLine && DOCUMENT.test(text) : !text.startsWith("#!") && WORTH_PARSING.test(text))
      // Trimming would put the first line out of step with an indented document.
      this.readDocuments(unix, inner);
    else if (job || (text.startsWith("#!") && !position.derived && /kube/.test(text)))
      this.run({ ...job, scripts: [text] }, position);

    if (position.channel === "other" && !position.commandLine) return;
    for (const [run] of text.matchAll(BASE64_RUN)) {
      enforce("decoded", this.embeddedBytes);
      const piece = decodeBase64(run);
      if (piece) this.readData(piece, inner);
    }
  }

  /** cloud-init gives all the parts one host, so a script in one may use the files of another. */
  private readParts(parts: { text: string }[], position: Position, read: (part: string) => void): void {
    const scripts = parts.map(({ text }) => text.trim()).filter((text) => text.startsWith("#!"));
    const configs = parts.map(({ text }) => text.trim()).filter((text) => !text.startsWith("#!"));
    this.pendingScripts = scripts;
    configs.forEach(read);
    for (const text of scripts) this.contents.texts.push({ ...position, text });
    if (this.pendingScripts.length > 0) this.run({ scripts: [] }, position);
  }

  private readDocuments(text: string, position: Position): void {
    enforce("encodings", position.layers);
    for (const document of parseDocuments(text))
      if (typeof document === "object") this.attempt(position, () => this.walk(document, "", position, 0));
  }

  private run(job: Job, position: Position): void {
    enforce("encodings", position.layers);
    enforce("steps", this.steps);
    const scripts = [...this.pendingScripts.splice(0), ...job.scripts];
    for (const [path, text] of job.files ?? []) {
      enforce("decoded", (this.embeddedBytes += text.length));
      this.contents.texts.push({ ...position, text, path });
    }
    const { trace, error, steps } = traceJob({ ...job, scripts });
    this.steps += steps;
    this.contents.traces.push({ ...position, ...trace });
    if (error) this.noteFailure(position, error);
    const derived = { ...position, embedded: true, derived: true, commandLine: false, layers: position.layers + 1 };
    for (const { text, path } of trace.written) this.readData(text, derived, path);
    this.runScheduled(trace, position);
  }

  private runScheduled({ scheduled, written }: Trace, position: Position): void {
    if (scheduled.length === 0) return;
    const files = new Map(written.flatMap(({ path, text }) => (path ? [[path, text]] : [])));
    const result =
      this.scheduledSteps > limits.steps.value ? undefined : traceJob({ scripts: scheduled, files, later: true });
    this.scheduledSteps += result?.steps ?? 0;
    const { trace } = result ?? new Machine();
    const unread = !result || result.error ? [{ hints: scheduled.join(" ") }] : [];
    this.contents.scheduled.push({ ...position, ...trace, unreadable: [...trace.unreadable, ...unread] });
  }

  private isNew(text: string, { channel, derived, commandLine }: Position): boolean {
    const key = `${channel} ${derived} ${commandLine}`;
    const seen = this.seen.get(key) ?? new Set();
    this.seen.set(key, seen);
    return seen.size < seen.add(text).size;
  }
}
