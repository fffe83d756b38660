import { type Resource, memoize } from "../core/resource";
import { Reader } from "./reader";
import type { Contents } from "./types";

/** Providers hold other people's credentials, and the children of these components are judged one by one. */
const UNREAD = /^pulumi:(providers|pulumi):|^kubernetes:(yaml|kustomize|helm\.sh\/v\d:Chart)/;

export const contentsOf = memoize((resource: Resource): Contents => {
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
export const objectsOf = memoize((resource: Resource) => {
  const ownKind = /^kubernetes:.*:(\w+?)(Patch)?$/.exec(resource.type)?.[1];
  return contentsOf(resource).mappings.flatMap(({ at, channel, derived, value }) => {
    const kind = value === resource.props && typeof value.kind !== "string" ? ownKind : value.kind;
    return typeof kind === "string" ? [{ at, channel, derived, kind, value }] : [];
  });
});
