import type {
  EnforcementLevel,
  PolicyResource,
  ReportViolation,
  ResourceValidationArgs,
  Severity,
} from "@pulumi/policy";
import * as proto from "@pulumi/pulumi/proto/analyzer_pb";
import { encodeLevel, encodeSeverity } from "./enums";
import { type CommonArgs, invoke } from "./invoke";
import type { Pack, ServedPolicy } from "./pack";
import { resourceOf, stackOf } from "./resources";

/** What a policy may report in place of a message, to differ from its own defaults. */
interface Violation {
  name?: string;
  description?: string;
  message?: string;
  urn?: string;
  enforcementLevel?: EnforcementLevel;
  severity?: Severity;
}

type Validation = (args: CommonArgs, report: ReportViolation) => unknown;

function diagnosticOf(pack: Pack, policy: ServedPolicy, violation: Violation): proto.AnalyzeDiagnostic {
  const level = violation.enforcementLevel ?? pack.levelOf(policy);
  const description = violation.description ?? policy.description;
  return (
    new proto.AnalyzeDiagnostic()
      .setPolicypackname(pack.name)
      .setPolicypackversion(pack.version)
      .setPolicyname(violation.name ?? policy.name)
      .setDescription(description)
      .setMessage(violation.message ?? description)
      .setUrn(violation.urn ?? "")
      // Remediation is over by now, so what it left must block.
      .setEnforcementlevel(encodeLevel(level === "remediate" ? "mandatory" : level))
      .setSeverity(encodeSeverity(violation.severity ?? policy.severity))
  );
}

async function analyze(
  pack: Pack,
  validationsOf: (policy: ServedPolicy) => Validation[],
): Promise<proto.AnalyzeResponse> {
  const response = new proto.AnalyzeResponse();
  for (const policy of pack.policies) {
    if (pack.levelOf(policy) === "disabled") continue;
    const add = (violation: Violation): void => void response.addDiagnostics(diagnosticOf(pack, policy, violation));
    const report = (message: string | Violation, urn?: string): void =>
      add(
        typeof message === "object"
          ? message
          : { message: [policy.description, message].filter(Boolean).join("\n"), urn },
      );
    for (const validate of validationsOf(policy)) {
      const { notApplicable, unknown } = await invoke(pack, policy, (args) => validate(args, report));
      if (notApplicable) response.addNotApplicable(notApplicable);
      if (unknown) add({ message: unknown, enforcementLevel: "advisory" });
    }
  }
  return response;
}

/** Judges one resource's inputs, before it is changed. */
export function analyzeResource(pack: Pack, request: proto.AnalyzeRequest): Promise<proto.AnalyzeResponse> {
  return analyze(pack, ({ validateResource = [], decode }) =>
    [validateResource]
      .flat()
      .map(
        (validate) => (args, report) =>
          validate(Object.assign(resourceOf(request, decode), args) as ResourceValidationArgs, report),
      ),
  );
}

/** Judges the outputs of all resources, at the end of a preview or an update. */
export function analyzeStack(pack: Pack, request: proto.AnalyzeStackRequest): Promise<proto.AnalyzeResponse> {
  return analyze(pack, (policy) => {
    let resources: PolicyResource[] | undefined;
    const validate: Validation = (args, report) =>
      policy.validateStack?.(
        {
          ...args,
          get resources() {
            return (resources ??= stackOf(request.getResourcesList(), policy.decode));
          },
        },
        report,
      );
    return policy.validateStack ? [validate] : [];
  });
}
