import type { Step } from "../preview";

export interface Change {
  /** Something goes away, or workloads are moved. */
  destructive: boolean;
  /** Markdown. Changes with the same text are shown as one. */
  what: string;
  /** The node or resource that it happens to. */
  subject?: string;
}

/** What one topic has to say, and the steps that need no other mention as a result. */
export interface Explanation {
  changes: Change[];
  explained: Step[];
}

export const destructive = (what: string, subject?: string): Change => ({ destructive: true, what, subject });
export const ordinary = (what: string, subject?: string): Change => ({ destructive: false, what, subject });

export const changing = (step: Step | undefined): step is Step => step !== undefined && step.op !== "same";
export const without = (items: string[], others: string[]): string[] => items.filter((item) => !others.includes(item));

/** How the engine spells a string that a preview does not know yet. */
const unknown = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

/** False where any part of a value is secret or not known yet. */
export function isVisible(value: unknown): boolean {
  const json = JSON.stringify(value) ?? "";
  return !json.includes(unknown) && !json.includes('"[secret]"');
}
