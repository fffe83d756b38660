import type { InventoryNode } from "../../components/plan/inventory";
import type { Evidence, Observation } from "./evidence";
import { type Answer, describe, type Facts, NotObserved, succeeded } from "./facts";

/** Worst first. "unknown" could not run; "unused" is for what the stack's config leaves out. */
export const statuses = ["fail", "unknown", "warn", "pass", "unused"] as const;
export type Status = (typeof statuses)[number];

export interface Finding {
  status: Status;
  detail: string;
  node?: string;
}

export type Guarantee = 1 | 2 | 3 | 4 | 5;

export interface Check {
  id: string;
  /** Checks of traffic and upkeep belong to none. */
  guarantee?: Guarantee;
  title: string;
  judge(evidence: Evidence): Finding[];
}

const finding =
  (status: Status) =>
  (detail = ""): Finding => ({ status, detail });

export const pass = finding("pass");
export const fail = finding("fail");
export const warn = finding("warn");
export const unknown = finding("unknown");
export const unused = finding("unused");

type Judge = (facts: Facts) => Finding | Finding[];

/** Runs `judge`, and turns a lack of facts into a finding. */
export function given(observed: Observation, judge: Judge): Finding[] {
  if (observed instanceof Error) return [unknown(observed.message)];
  try {
    return [judge(observed)].flat();
  } catch (error) {
    if (error instanceof NotObserved) return [unknown(error.message)];
    throw error;
  }
}

export function onNodes(
  { hosts }: Evidence,
  judge: (facts: Facts, node: InventoryNode) => Finding | Finding[],
  only: (node: InventoryNode) => boolean = () => true,
): Finding[] {
  return hosts
    .filter(({ node }) => only(node))
    .flatMap(({ node, observed }) =>
      given(observed, (facts) => judge(facts, node)).map((found) => ({ ...found, node: node.name })),
    );
}

export const isControlPlane = (node: InventoryNode): boolean => node.role === "control-plane";

export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${count} ${count === 1 ? noun : plural}`;

/** "Not found" and "already exists" come after authorisation and admission, so they too show that a caller got in. */
export const gotThrough = (answer: Answer): boolean => succeeded(answer) || [404, 409].includes(answer.status);

/** Passes when the sampled list is empty. */
export function none(facts: Facts, name: string, complaint: (items: string) => string): Finding {
  const { count, text } = facts.sample(name);
  return count === 0 ? pass() : fail(complaint(text));
}

/** Judges what the search of a host's files found under `name`. */
export function noFiles(facts: Facts, name: string, complaint: (files: string) => string): Finding {
  if (facts.has("step-running")) return unknown("a step is running here; verify again when `pulumi up` has ended");
  return none(facts, name, complaint);
}

/** What went wrong with a call that a control plane made as its administrator. */
export const adminTrouble = (answer: Answer): string =>
  answer.status === 403 && answer.message.includes('User "kubernetes-admin"')
    ? "admin.conf has lost its rights; run `bulkhead break-glass --repair`"
    : `the API server gave ${describe(answer)}`;

export const REPAIR = "`pulumi config set repair <new value> && pulumi up`";
