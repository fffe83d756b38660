import { type Resource, memoize } from "../core/resource";
import type { K3sNode } from "../shell/machine";
import { Reader } from "./reader";
import type { Contents } from "./types";

/** Providers hold other people's credentials, and the children of these components are judged one by one. */
const UNREAD = /^pulumi:(providers|pulumi):|^kubernetes:(yaml|kustomize|helm\.sh\/v\d:Chart)/;

export const contentsOf = memoize((resource: Resource): Contents => {
  const reader = new Reader();
  if (!UNREAD.test(resource.type)) reader.readResource(resource);
  return reader.contents;
});

/** `isNew` marks a scheduled job, which earlier releases did not read. */
type MarkedTrace = Contents["traces"][number] & { isNew?: boolean };

export interface Command {
  at: string;
  program: string;
  args: string[];
  isNew?: boolean;
}

/** What a resource's scripts do, and then what they schedule. */
export function allTracesOf(resource: Resource): MarkedTrace[] {
  const { traces, scheduled } = contentsOf(resource);
  return [...traces, ...scheduled.map((trace) => ({ ...trace, isNew: true }))];
}

/** Each run of these programs by any of a resource's scripts, or by a job that they schedule. */
export function allCommandsOf(resource: Resource, programs: RegExp): Command[] {
  return allTracesOf(resource).flatMap(({ at, commands, isNew }) =>
    [...commands].flatMap(([program, runs]) =>
      programs.test(program) ? runs.map((args) => ({ at, program, args, isNew })) : [],
    ),
  );
}

/** The same without scheduled jobs. */
export const commandsOf = (resource: Resource, programs: RegExp): Command[] =>
  allCommandsOf(resource, programs).filter(({ isNew }) => !isNew);

export const k3sNodesOf = (resource: Resource): (K3sNode & { at: string })[] =>
  allTracesOf(resource).flatMap(({ at, k3sNodes }) => k3sNodes.map((node) => ({ ...node, at })));

/** A Kubernetes resource's inputs may leave out the kind, which its type gives. */
export const objectsOf = memoize((resource: Resource) => {
  const ownKind = /^kubernetes:.*:(\w+?)(Patch)?$/.exec(resource.type)?.[1];
  return contentsOf(resource).mappings.flatMap(({ at, channel, derived, value }) => {
    const kind = value === resource.props && typeof value.kind !== "string" ? ownKind : value.kind;
    return typeof kind === "string" ? [{ at, channel, derived, kind, value }] : [];
  });
});
