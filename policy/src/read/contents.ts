import type { LimitExceeded } from "../core/limits";
import { type Resource, once } from "../core/resource";
import type { Fields } from "../core/values";
import type { Trace } from "../shell/machine";
import { Reader } from "./reader";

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
  /** Properties that hold a script or boot data, even those whose value is unknown. */
  scripts: Place[];
  /** Scripts that could not be read, and why. */
  hidden: (Place & { reason: string })[];
  exceeded: (Place & { limit: LimitExceeded })[];
}

/** Providers hold other people's credentials, and the children of these components are judged one by one. */
const UNREAD = /^pulumi:(providers|pulumi):|^kubernetes:(yaml|kustomize|helm\.sh\/v\d:Chart)/;

export const contentsOf = once((resource: Resource): Contents => {
  const reader = new Reader();
  if (!UNREAD.test(resource.type)) reader.readResource(resource);
  return reader.contents;
});

/** Each run of these programs by any of a resource's scripts. */
export function commandsOf(resource: Resource, programs: RegExp): { at: string; program: string; args: string[] }[] {
  return contentsOf(resource).traces.flatMap(({ at, commands }) =>
    [...commands].flatMap(([program, runs]) =>
      programs.test(program) ? runs.map((args) => ({ at, program, args })) : [],
    ),
  );
}

/** A Kubernetes resource's inputs may leave out the kind, which its type gives. */
export const objectsOf = once((resource: Resource) => {
  const ownKind = /^kubernetes:.*:(\w+?)(Patch)?$/.exec(resource.type)?.[1];
  return contentsOf(resource).mappings.flatMap(({ at, channel, derived, value }) => {
    const kind = value === resource.props && typeof value.kind !== "string" ? ownKind : value.kind;
    return typeof kind === "string" ? [{ at, channel, derived, kind, value }] : [];
  });
});
