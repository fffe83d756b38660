import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import type { Violation } from "./preview";

const severities = ["critical", "high", "medium", "low"] as const;

/** What the pack says of a rule. The engine's events carry none of it. */
export interface RuleFacts {
  name: string;
  description: string;
  fix: string;
  severity: (typeof severities)[number];
  cis?: string[];
}

export interface Finding extends Violation {
  facts?: RuleFacts;
  /** Until when and why, if it is exempt. */
  exemption?: string;
}

/** Only Bulkhead's pack is known to be safe to import; most start their server. */
export function readRules(policyPack: string): RuleFacts[] {
  const manifest = path.resolve(policyPack, "package.json");
  if (!fs.existsSync(manifest)) return [];
  const load = createRequire(manifest);
  const { name } = load(manifest) as { name?: string };
  return name === "bulkhead-policy" ? (load(name) as { rules: RuleFacts[] }).rules : [];
}

/** Mandatory findings first, then by severity; exempt ones last. */
export function toFindings(violations: Violation[], rules: RuleFacts[]): Finding[] {
  const findings = violations.map((violation): Finding => {
    const facts = rules.find(({ name }) => name === violation.rule);
    // The SDK puts the rule's description on a line above each message.
    const message = facts ? violation.message.replace(`${facts.description}\n`, "") : violation.message;
    const exemption = violation.mandatory ? undefined : /^Exempt until \S+ \(.*?\)(?=: )/.exec(message)?.[0];
    return { ...violation, message, facts, exemption };
  });
  const standing = ({ mandatory, exemption }: Finding): number => (mandatory ? 0 : exemption ? 2 : 1);
  const severity = ({ facts }: Finding): number => severities.indexOf(facts?.severity ?? "low");
  return findings.sort(
    (a, b) => standing(a) - standing(b) || severity(a) - severity(b) || a.message.localeCompare(b.message, "en"),
  );
}
