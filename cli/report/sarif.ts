import { createHash } from "node:crypto";
import type { Finding } from "./findings";
import { nameInUrn } from "./preview";
import type { Report } from "./report";

/** GitHub ranks findings by this score. */
const scores = { critical: "9.5", high: "8.0", medium: "5.5", low: "2.0" };

/** Brackets are the only markup in a SARIF message: they make a link. */
const plain = (text: string): string => text.replace(/[\\[\]]/g, "\\$&");

/** SARIF 2.1.0. A resource has no source line, so every finding is placed at the top of `file`. */
export function toSarif({ findings, errors }: Report, file: string): object {
  const uri = file.split(/[\\/]/).map(encodeURIComponent).join("/");
  const rules = new Map(findings.map((finding) => [finding.rule, ruleOf(finding)]));
  const notifications = errors.map((error) => ({ level: "error", message: { text: plain(error) } }));
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: "Bulkhead", rules: [...rules.values()] } },
        invocations: [{ executionSuccessful: errors.length === 0, toolExecutionNotifications: notifications }],
        results: findings.map((finding) => resultOf(finding, uri)),
      },
    ],
  };
}

function ruleOf({ rule, facts }: Finding): object {
  if (!facts) return { id: rule };
  const tags = ["security", ...(facts.cis ?? []).map((id) => `CIS ${id}`)];
  return {
    id: rule,
    shortDescription: { text: facts.description },
    help: { text: facts.fix },
    properties: { tags, "security-severity": scores[facts.severity] },
  };
}

function resultOf({ rule, mandatory, message, urn, exemption }: Finding, uri: string): object {
  // Without the stack and project, so that a finding is the same one on every throwaway stack.
  const resource = urn?.split("::").slice(2).join("::");
  const fingerprint = createHash("sha256").update(JSON.stringify([rule, resource, message]));
  return {
    ruleId: rule,
    level: mandatory ? "error" : "warning",
    message: { text: plain(message) },
    locations: [
      {
        physicalLocation: { artifactLocation: { uri }, region: { startLine: 1 } },
        logicalLocations: urn ? [{ kind: "resource", name: nameInUrn(urn), fullyQualifiedName: resource }] : [],
      },
    ],
    partialFingerprints: { primaryLocationLineHash: fingerprint.digest("hex") },
    suppressions: exemption ? [{ kind: "external", justification: exemption }] : [],
  };
}
