import type { EnforcementLevel, Severity } from "@pulumi/policy";
import * as proto from "@pulumi/pulumi/proto/analyzer_pb";

const LEVELS = new Map<EnforcementLevel, proto.EnforcementLevel>([
  ["advisory", proto.EnforcementLevel.ADVISORY],
  ["mandatory", proto.EnforcementLevel.MANDATORY],
  ["remediate", proto.EnforcementLevel.REMEDIATE],
  ["disabled", proto.EnforcementLevel.DISABLED],
]);

const SEVERITIES = new Map<Severity | undefined, proto.PolicySeverity>([
  ["low", proto.PolicySeverity.POLICY_SEVERITY_LOW],
  ["medium", proto.PolicySeverity.POLICY_SEVERITY_MEDIUM],
  ["high", proto.PolicySeverity.POLICY_SEVERITY_HIGH],
  ["critical", proto.PolicySeverity.POLICY_SEVERITY_CRITICAL],
]);

export function encodeLevel(level: EnforcementLevel): proto.EnforcementLevel {
  const code = LEVELS.get(level);
  if (code === undefined) throw new Error(`No level is named ${level}. Use ${[...LEVELS.keys()].join(", ")}.`);
  return code;
}

export function decodeLevel(code: proto.EnforcementLevel): EnforcementLevel {
  for (const [level, candidate] of LEVELS) if (candidate === code) return level;
  throw new Error(`The engine sent an enforcement level that this pack does not know: ${code}.`);
}

export function encodeSeverity(severity: Severity | undefined): proto.PolicySeverity {
  return SEVERITIES.get(severity) ?? proto.PolicySeverity.POLICY_SEVERITY_UNSPECIFIED;
}
