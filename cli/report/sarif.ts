import { createHash } from "node:crypto";
import type { Finding, RuleFacts } from "./findings";
import { nameInUrn } from "./preview";
import type { Report } from "./report";

export interface SarifResult extends Pick<Finding, "rule" | "facts" | "message" | "exemption"> {
  level: "error" | "warning" | "note";
  resource?: { name: string; fullyQualifiedName: string };
}

/** GitHub ranks findings by this score. */
const scores = { critical: "9.5", high: "8.0", medium: "5.5", low: "2.0" };

/** Brackets are the only markup in a SARIF message: they make a link. */
const plain = (text: string): string => text.replace(/[\\[\]]/g, "\\$&");

/** SARIF 2.1.0. A resource has no source line, so every finding is placed at the top of `file`. */
export function sarifLog(results: SarifResult[], errors: string[], file: string): object {
  const uri = file.split(/[\\/]/).map(encodeURIComponent).join("/");
  const rules = new Map(results.map(({ rule, facts }) => [rule, ruleOf(rule, facts)]));
  const notifications = errors.map((error) => ({ level: "error", message: { text: plain(error) } }));
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: "Bulkhead", rules: [...rules.values()] } },
        invocations: [{ executionSuccessful: errors.length === 0, toolExecutionNotifications: notifications }],
        results: results.map((result) => resultOf(result, uri)),
      },
    ],
  };
}

export function toSarif({ findings, errors }: Report, file: string): object {
  const results = findings.map(({ mandatory, urn, ...finding }): SarifResult => ({
    ...finding,
    level: mandatory ? "error" : "warning",
    // Without the stack and project, so that a finding is the same one on every throwaway stack.
    resource: urn ? { name: nameInUrn(urn), fullyQualifiedName: urn.split("::").slice(2).join("::") } : undefined,
  }));
  return sarifLog(results, errors, file);
}

function ruleOf(rule: string, facts?: RuleFacts): object {
  if (!facts) return { id: rule };
  const tags = ["security", ...(facts.cis ?? []).map((id) => `CIS ${id}`)];
  return {
    id: rule,
    shortDescription: { text: facts.description },
    help: { text: facts.fix },
    properties: { tags, "security-severity": scores[facts.severity] },
  };
}

function resultOf({ rule, level, message, resource, exemption }: SarifResult, uri: string): object {
  const fingerprint = createHash("sha256").update(JSON.stringify([rule, resource?.fullyQualifiedName, message]));
  return {
    ruleId: rule,
    level,
    message: { text: plain(message) },
    locations: [
      {
        physicalLocation: { artifactLocation: { uri }, region: { startLine: 1 } },
        logicalLocations: resource ? [{ kind: "resource", ...resource }] : [],
      },
    ],
    partialFingerprints: { primaryLocationLineHash: fingerprint.digest("hex") },
    suppressions: exemption ? [{ kind: "external", justification: exemption }] : [],
  };
}
