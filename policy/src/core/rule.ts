import type { Severity } from "@pulumi/policy";
import type { z } from "zod";
import type { Resource } from "./resource";
import type { Stack } from "./stack";

export interface Finding {
  /** The property that holds the cause. */
  at?: string;
  /** A sentence. Text from the resource goes through `quote`, and no secret goes in at all. */
  cause: string;
  /** Replaces the rule's fix. */
  fix?: string;
  /** Never blocks, whatever the rule's level. */
  advisory?: boolean;
  /** An earlier release of the rule let this pass, so it blocks only with the option `enforceNew`. */
  isNew?: boolean;
}

export interface StackFinding extends Finding {
  resource: Resource;
}

export interface Context<Options> {
  options: Options;
  /** What `create` returned the first time in this run: a place to keep facts from one resource to the next. */
  state<T>(create: () => T): T;
  /** @deprecated Use `state`. */
  remembered<T>(create: () => T): T;
}

export interface Rule<Shape extends z.ZodRawShape = z.ZodRawShape> {
  name: string;
  description: string;
  fix: string;
  severity: Severity;
  level: "mandatory" | "advisory";
  /** Recommendations of the CIS Kubernetes Benchmark 1.12. */
  cis?: string[];
  /** Which of Bulkhead's five guarantees the rule guards. */
  guarantee?: 1 | 2 | 3 | 4 | 5;
  options?: Shape;
  /** Runs before the resource is changed. */
  check?(resource: Resource, context: Context<z.output<z.ZodObject<Shape>>>): Iterable<Finding>;
  /** Runs at the end of a preview or an update. */
  checkStack?(stack: Stack, context: Context<z.output<z.ZodObject<Shape>>>): Iterable<StackFinding>;
}

/** Infers the type of a rule's options from their schema. */
export function defineRule<Shape extends z.ZodRawShape>(rule: Rule<Shape>): Rule {
  return rule as Rule;
}

const SECRET_SHAPED = /[a-z0-9]{6}\.[a-z0-9]{16}|(?=[A-Za-z+=]*\d)[A-Za-z0-9+=]{24,}/g;

/** Makes a name or a path safe for a log: short, on one line, and without anything shaped like a token. */
export function quote(name: string): string {
  const shown = name.slice(0, 400).replace(SECRET_SHAPED, "[hidden]").replace(/\p{C}/gu, " ");
  return `"${shown.length > 120 ? `${shown.slice(0, 120)}...` : shown}"`;
}
