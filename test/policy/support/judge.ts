import { toPolicies } from "../../../policy/src/core/policies";
import { rules } from "../../../policy/src/rules";

const { unknownCheckingProxy, unknownStringValue } = require("@pulumi/policy/proxy");

/** What the engine sends for a value that the preview does not know. */
export const unknown: any = unknownStringValue;

export interface Fixture {
  type: string;
  name: string;
  props: Record<string, any>;
  /** For each property, the names of the resources that it depends on. */
  sources?: Record<string, string[]>;
  /** The name of its parent. */
  parent?: string;
}

export interface Violation {
  rule: string;
  level: string;
  message: string;
  resource: string;
  phase: "resource" | "stack";
}

/** Runs every rule as the SDK would: on each resource in turn behind its proxy, then on the stack. */
export async function judge(given: Fixture | Fixture[], config: Record<string, object> = {}): Promise<Violation[]> {
  const fixtures = [given].flat();
  const policies: any[] = toPolicies(rules);
  const violations: Violation[] = [];
  const resources = fixtures.map(({ type, name, props }, index) => ({
    type,
    name,
    urn: `urn:pulumi:dev::shop::${type}::${name}${fixtures.slice(0, index).some((other) => other.name === name) ? index : ""}`,
    props: unknownCheckingProxy(props),
    opts: {} as { parent?: string },
    propertyDependencies: {} as Record<string, unknown[]>,
  }));
  fixtures.forEach(({ sources = {}, parent }, index) => {
    resources[index].opts.parent = resources.find(({ name }) => name === parent)?.urn;
    for (const [property, names] of Object.entries(sources))
      resources[index].propertyDependencies[property] = resources.filter(({ name }) => names.includes(name));
  });

  const call = async (policy: any, phase: Violation["phase"], args: object) =>
    policy[phase === "stack" ? "validateStack" : "validateResource"]?.(
      { ...args, getConfig: () => config[policy.name] ?? {} },
      ({ message, urn, enforcementLevel = policy.enforcementLevel }: any) =>
        violations.push({
          rule: policy.name,
          level: enforcementLevel,
          message,
          resource: urn.split("::").at(-1),
          phase,
        }),
    );
  for (const resource of resources) for (const policy of policies) await call(policy, "resource", resource);
  for (const policy of policies) await call(policy, "stack", { resources });
  return violations;
}

type Case = Fixture | Fixture[] | (() => Promise<Fixture | Fixture[]>);

interface Cases {
  passes?: Record<string, Case>;
  /** Each with a part of its message. The finding must have the rule's own level. */
  fails?: Record<string, [Case, string]>;
  /** Findings that are advisory although the rule is mandatory. */
  warns?: Record<string, [Case, string]>;
  /** Findings that an earlier release did not have: advisory, and at the rule's level with `enforceNew`. */
  failsIfNewIsEnforced?: Record<string, [Case, string]>;
}

export function describeRule(
  name: string,
  { passes = {}, fails = {}, warns = {}, failsIfNewIsEnforced = {} }: Cases,
): void {
  const rule = rules.find((candidate) => candidate.name === name)!;
  const findings = async (given: Case, options = {}) =>
    (await judge(typeof given === "function" ? await given() : given, { [name]: options })).filter(
      (violation) => violation.rule === name || violation.message.includes("malformed"),
    );
  const finding = (level: string, text: string) =>
    expect.objectContaining({ level, message: expect.stringContaining(text) });

  describe(name, () => {
    for (const [title, given] of Object.entries(passes))
      test(`passes ${title}`, async () => expect(await findings(given)).toEqual([]));
    for (const [title, [given, text]] of Object.entries(fails))
      test(`fails ${title}`, async () => expect(await findings(given)).toContainEqual(finding(rule.level, text)));
    for (const [title, [given, text]] of Object.entries(warns))
      test(`warns of ${title}`, async () => expect(await findings(given)).toEqual([finding("advisory", text)]));
    for (const [title, [given, text]] of Object.entries(failsIfNewIsEnforced))
      test(`fails ${title} only with enforceNew`, async () => {
        expect(await findings(given)).toEqual([finding("advisory", text)]);
        expect(await findings(given, { enforceNew: true })).toEqual([finding(rule.level, text)]);
      });
  });
}
