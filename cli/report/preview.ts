import type { EngineEvent, StepEventMetadata } from "@pulumi/pulumi/automation/events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { stripVTControlCharacters } from "node:util";
import { redact } from "../../components/plan/redact";
import type { Stack } from "../stack";

export interface PolicyOptions {
  policyPack: string;
  policyPackConfig?: string;
}

export type Inputs = Record<string, unknown>;

/** What `up` would do to one resource. The engine has masked its secrets. */
export interface Step {
  op: "same" | "create" | "update" | "replace" | "delete";
  urn: string;
  type: string;
  name: string;
  parent: string;
  isComponent: boolean;
  wasProtected?: boolean;
  before?: Inputs;
  after?: Inputs;
}

export interface Violation {
  rule: string;
  mandatory: boolean;
  message: string;
  urn?: string;
}

export interface Preview {
  succeeded: boolean;
  steps: Step[];
  violations: Violation[];
  errors: string[];
  /** A Cluster's own, such as of a misspelt kubelet setting. */
  warnings: string[];
}

/** Runs `pulumi preview` under the pack. */
export async function runPreview(stack: Stack, { policyPack, policyPackConfig }: PolicyOptions): Promise<Preview> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "bulkhead-report-"));
  const log = path.join(folder, "events.jsonl");
  try {
    const args = ["preview", "--non-interactive", "--color", "never", "--refresh=false", "--event-log", log];
    args.push("--policy-pack", path.resolve(policyPack));
    if (policyPackConfig !== undefined) args.push("--policy-pack-config", path.resolve(policyPackConfig));
    // Only the event log holds policy violations as data, and the option for it is hidden without this variable.
    const { exitCode, all = "" } = await stack.run(args, { env: { PULUMI_DEBUG_COMMANDS: "true" } });
    const lines = fs.existsSync(log) ? fs.readFileSync(log, "utf8").split("\n") : [];
    // What follows the last line break is nothing, or half an event from an engine that was killed.
    const events = lines.slice(0, -1).map((line) => JSON.parse(line) as EngineEvent);
    return readEvents(events, exitCode === 0, all);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

/** The engine's last word on any failure, a policy's included. */
const failureNotice = /^(preview failed|one or more errors occurred)$/;

function readEvents(events: EngineEvent[], succeeded: boolean, printed: string): Preview {
  const violations = events.flatMap(({ policyEvent: event }) => {
    if (!event) return [];
    const mandatory = event.enforcementLevel === "mandatory";
    return { rule: event.policyName, mandatory, message: plainText(event.message), urn: event.resourceUrn };
  });
  // Whatever else a program prints is its own business, and may be anything.
  const warnings = events.flatMap(({ diagnosticEvent: event }) =>
    event?.severity === "warning" && /[:$]bulkhead:\w+:\w*Cluster::/.test(event.urn ?? "")
      ? plainText(event.message)
      : [],
  );
  const errors = events
    .flatMap(({ diagnosticEvent: event }) => (event?.severity === "error" ? plainText(event.message) : []))
    .filter((message) => !failureNotice.test(message));
  if (!succeeded && errors.length === 0 && !violations.some(({ mandatory }) => mandatory)) {
    errors.push(plainText(/error: [^]*/.exec(printed)?.[0] ?? "Pulumi failed and gave no reason."));
  }
  const steps = readSteps(events.flatMap(({ resourcePreEvent }) => resourcePreEvent?.metadata ?? []));
  return { succeeded, steps, violations, errors: [...new Set(errors)], warnings };
}

const plainText = (message: string): string =>
  redact(stripVTControlCharacters(message).replace(/<\{%.*?%\}>/g, "")).trim();

const operations: Record<string, Step["op"] | undefined> = {
  same: "same",
  create: "create",
  import: "create",
  update: "update",
  replace: "replace",
  delete: "delete",
  "delete-replaced": "delete",
};

function readSteps(events: StepEventMetadata[]): Step[] {
  const replaced = new Set(events.filter(({ op }) => op === "replace").map(({ urn }) => urn));
  return events.flatMap(({ op: engineOp, urn, type, old, new: next }) => {
    const op = operations[engineOp];
    // One that stands alone is left over from a failed `up`, and does delete something.
    if (op === undefined || (engineOp === "delete-replaced" && replaced.has(urn))) return [];
    const state = next ?? old;
    return {
      op,
      urn,
      type,
      name: nameInUrn(urn),
      parent: state?.parent ?? "",
      isComponent: !state?.custom,
      wasProtected: old?.protect,
      before: old?.inputs,
      after: op === "delete" ? undefined : next?.inputs,
    };
  });
}

export const nameInUrn = (urn: string): string => urn.split("::").slice(3).join("::");
