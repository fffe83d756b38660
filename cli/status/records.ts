// The stack's outputs show what was asked for, whether or not that `up` finished. Its records tell the two apart.
import { isDeepStrictEqual } from "node:util";
import type { Declaration } from "../../components/plan/ledger";

export interface StoredRecord {
  urn?: string;
  outputs?: { declared?: Declaration };
}

function compare(asked: Declaration, done: Declaration | undefined): string[] {
  if (!done) return ["No `up` has finished yet."];
  const leavers = done.nodes.filter((node) => !node.lost && !asked.nodes.some(({ name }) => name === node.name));
  const isDone = Object.entries(asked).every(([key, value]) =>
    isDeepStrictEqual(value, done[key as keyof Declaration]),
  );
  return isDone ? [] : ["The last `up` has not finished.", ...leavers.map(({ name }) => `${name} is to leave.`)];
}

export function unfinishedRequests(resources: StoredRecord[]): string[] {
  const declaredAt = new Map(resources.map(({ urn = "", outputs }) => [urn, outputs?.declared]));
  return [...declaredAt].flatMap(([urn, asked]) =>
    asked && urn.endsWith("-ledger") ? compare(asked, declaredAt.get(urn.replace(/ledger$/, "completed"))) : [],
  );
}
