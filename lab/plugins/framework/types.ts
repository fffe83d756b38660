import type { Log } from "./engine-log";
import type { Failure, Properties } from "./values";

export interface Context {
  urn: string;
  /** The resource's type token, such as `tls:index/privateKey:PrivateKey`. */
  type: string;
  name: string;
  /** Only create and update are told. In a preview they change nothing, and their inputs may hold unknowns. */
  preview: boolean;
  log: Log;
  /** Aborts when the engine cancels. */
  signal: AbortSignal;
}

/** A resource as the state has it. */
export interface Stored {
  id: string;
  inputs: Properties;
  outputs: Properties;
}

export interface Checked {
  /** The inputs with defaults filled in. Left out, they stay as given. */
  inputs?: Properties;
  failures: Failure[];
}

/** Both lists hold top-level keys. */
export interface Diff {
  changed: string[];
  replaces?: string[];
  deleteBeforeReplace?: boolean;
}

type Eventually<T> = T | Promise<T>;

export interface ResourceType {
  /** `olds` are the last checked inputs: empty for a new resource or a replacement. */
  check(news: Properties, olds: Properties, context: Context): Eventually<Checked>;
  /** `reclassified` names the inputs that became secret or stopped being so. */
  diff(stored: Stored, news: Properties, context: Context, reclassified: string[]): Eventually<Diff>;
  create(inputs: Properties, context: Context): Eventually<{ id: string; outputs: Properties }>;
  /** Returns the new outputs. */
  update(stored: Stored, news: Properties, context: Context): Eventually<Properties>;
  delete?(stored: Stored, context: Context): Eventually<void>;
  /** Returns undefined when the resource is gone. Left out, a refresh changes nothing. */
  read?(stored: Stored, context: Context): Eventually<Stored | undefined>;
}

export interface Provider {
  /** Returns undefined for a type that is not implemented. */
  resource(type: string): ResourceType | undefined;
  /** Left out, any setting is refused. The engine's own settings, such as `version`, never reach these three. */
  checkConfig?(config: Properties): Failure[];
  diffConfig?(olds: Properties, news: Properties): Diff;
  configure?(config: Properties): Eventually<void>;
  /** Provider functions, by token. */
  functions?: Record<string, (args: Properties) => Eventually<Properties>>;
}
