import type { LimitExceeded } from "../core/limits";
import type { Fields } from "../core/values";
import type { Trace } from "../shell/machine";

/**
 * How text reaches a host, which decides who else can read it.
 * - `boot`: user data and public settings, readable through the cloud's API and often by every pod.
 * - `protected`: standard input, environment, protected settings and parameters.
 * - `other`: anything else, such as a ConfigMap.
 */
export type Channel = "boot" | "protected" | "other";

export interface Place {
  /** The property of the resource. */
  at: string;
  channel: Channel;
  commandLine?: boolean;
  /** Made by a script, and so perhaps from a protected input. */
  derived?: boolean;
}

/** All that a resource holds, decoded, however deeply it was embedded. */
export interface Contents {
  /** Every string, before and after each decoding, with its file name if it has one. */
  texts: (Place & { text: string; path?: string })[];
  /** Every mapping in the properties and in embedded YAML or JSON, with the key that it is under. */
  mappings: (Place & { value: Fields; key: string })[];
  traces: (Place & Trace)[];
  /** Of what those scripts leave for the host to run later. */
  scheduled: (Place & Trace)[];
  /** Properties that hold a script or boot data, even those whose value is unknown. */
  scripts: Place[];
  /** Scripts that could not be read, and why. */
  hidden: (Place & { reason: string })[];
  exceeded: (Place & { limit: LimitExceeded })[];
}
