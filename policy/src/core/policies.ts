import type { Policies, Policy, ReportViolation, ResourceValidation, StackValidation } from "@pulumi/policy";
import { chartHint, exemptionFor, hasLapsed } from "./exemptions";
import { Lineage } from "./lineage";
import { type Options, configSchemaOf, parseOptions } from "./options";
import { type Resource, readResource } from "./resource";
import type { Context, Finding, Rule } from "./rule";
import { type Stack, readStack } from "./stack";

/** The only way to set the level of one finding. The SDK takes this form too, though its types leave it out. */
type ReportFinding = (violation: { message: string; urn: string; enforcementLevel?: "advisory" }) => void;

/** Each rule is called in turn with its own copy of the same thing. They all get the first one's reading. */
class SharedRead<T> {
  private last?: { key: string; readers: Set<Rule>; value: Promise<T> };

  get(key: string, rule: Rule, read: () => Promise<T>): Promise<T> {
    if (this.last?.key !== key || this.last.readers.has(rule)) this.last = { key, readers: new Set(), value: read() };
    this.last.readers.add(rule);
    return this.last.value;
  }
}

function describe(rule: Rule): Policy {
  return {
    name: rule.name,
    description: rule.description,
    enforcementLevel: rule.level,
    severity: rule.severity,
    remediationSteps: rule.fix,
    configSchema: configSchemaOf(rule),
    framework: rule.cis && {
      name: "CIS Kubernetes Benchmark",
      version: "1.12",
      reference: rule.cis.join(", "),
      specification: rule.description,
    },
  };
}

function violationOf(rule: Rule, resource: Resource, finding: Finding, options: Options): Parameters<ReportFinding>[0] {
  const place = finding.at ? `${resource.name} (${finding.at})` : resource.name;
  let message = `${place}: ${finding.cause} Fix: ${finding.fix ?? rule.fix}`;
  let advisory = finding.advisory || (finding.isNew && !options.enforceNew);
  const exemption = exemptionFor(resource, options.exemptions);
  if (exemption && hasLapsed(exemption)) {
    message += ` Its exemption ended on ${exemption.expires}.`;
  } else if (exemption) {
    message = `Exempt until ${exemption.expires} (${exemption.reason}): ${message}`;
    advisory = true;
  } else if (!advisory && rule.level === "mandatory") message += chartHint(resource);
  return {
    message: message.replace(/\p{Cc}+/gu, " "),
    urn: resource.urn,
    enforcementLevel: advisory ? "advisory" : undefined,
  };
}

/** Turns rules into CrossGuard policies. They share what they learn, so use one result for one run. */
export function toPolicies(rules: readonly Rule[]): Policies {
  const inputs = new Map<string, Resource>();
  const lineage = new Lineage();
  const resourceReading = new SharedRead<Resource>();
  const stackReading = new SharedRead<Stack>();

  return rules.map((rule) => {
    const states = new Map<() => unknown, unknown>();
    const reported = new Map<string, Set<string>>();
    let options: Options | undefined;

    const state = <T>(create: () => T): T => (states.get(create) ?? states.set(create, create()).get(create)) as T;
    const contextOf = (args: { getConfig(): object }): Context<Options> => ({
      options: (options ??= parseOptions(rule, args.getConfig())),
      state,
      remembered: state,
    });
    // A rule's stack check may come to the same conclusion as its resource check.
    const report = (to: ReportViolation, resource: Resource, finding: Finding, { options }: Context<Options>): void => {
      const causes = reported.get(resource.urn) ?? new Set();
      const key = `${finding.at} ${finding.cause}`;
      if (causes.has("resource" in finding ? finding.cause : key)) return;
      reported.set(resource.urn, causes.add(key).add(finding.cause));
      (to as unknown as ReportFinding)(violationOf(rule, resource, finding, options));
    };

    const validateResource: ResourceValidation = async (args, to) => {
      const context = contextOf(args);
      const resource = await resourceReading.get(args.urn, rule, () => readResource(args));
      resource.ancestors ??= lineage.add(resource.urn, args.opts?.parent);
      inputs.set(resource.urn, resource);
      reported.delete(resource.urn);
      for (const finding of rule.check?.(resource, context) ?? []) report(to, resource, finding, context);
    };
    const validateStack: StackValidation = async (args, to) => {
      const context = contextOf(args);
      const stack = await stackReading.get("stack", rule, () => readStack(args.resources, inputs));
      for (const finding of rule.checkStack?.(stack, context) ?? []) report(to, finding.resource, finding, context);
    };
    return { ...describe(rule), ...(rule.check && { validateResource }), ...(rule.checkStack && { validateStack }) };
  });
}
