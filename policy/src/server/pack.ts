import { createRequire } from "node:module";
import type { EnforcementLevel, Policies, ResourceValidationPolicy, StackValidationPolicy } from "@pulumi/policy";
import type { ConfigureAnalyzerRequest } from "@pulumi/pulumi/proto/analyzer_pb";
import type { Struct } from "google-protobuf/google/protobuf/struct_pb";
import { parseOptions } from "../core/options";
import { toPolicies } from "../core/policies";
import type { Rule } from "../core/rule";
import type { Fields } from "../core/values";
import { decodeLevel } from "./enums";
import { decodeProperties } from "./properties";
import type * as Sdk from "./sdk";

export type Decode = (properties: Struct | undefined) => Fields;

export interface ServedPolicy extends ResourceValidationPolicy, Partial<Pick<StackValidationPolicy, "validateStack">> {
  decode: Decode;
}

export const loadSdk = (): typeof Sdk => createRequire(__filename)("./sdk") as typeof Sdk;

function checkDefinitions(name: string, policies: ServedPolicy[]): void {
  if (!/^[\w.-]{1,100}$/.test(name ?? ""))
    throw new Error("A policy pack's name has 1 to 100 letters, digits, hyphens, underscores or periods.");
  for (const policy of policies) {
    const { properties = {}, required = [] } = policy.configSchema ?? {};
    if (policy.name === "all") throw new Error('No policy can be named "all": in a config that means every policy.');
    if ("enforcementLevel" in properties || required.includes("enforcementLevel"))
      throw new Error(`${policy.name}: No option can be named enforcementLevel. The engine adds that one.`);
  }
}

/** A pack's policies, with what the engine has said about how to run them. */
export class Pack {
  readonly policies: ServedPolicy[];
  stackTags: ReadonlyMap<string, string> = new Map();
  private config = new Map<string, { level: EnforcementLevel; options: Fields }>();

  constructor(
    readonly name: string,
    readonly version: string,
    private readonly rules: readonly Rule[],
    policies: Policies,
  ) {
    this.policies = [
      ...toPolicies(rules).map((policy) => ({ ...policy, decode: decodeProperties })),
      // A policy may be an instance of a class, whose methods a copy would lose.
      ...policies.map((policy) => Object.assign(Object.create(policy), { decode: loadSdk().decodeForValidation })),
    ];
    checkDefinitions(name, this.policies);
  }

  levelOf({ name, enforcementLevel }: ServedPolicy): EnforcementLevel {
    return this.config.get(name)?.level ?? enforcementLevel ?? "advisory";
  }

  optionsOf({ name }: ServedPolicy): Fields {
    return { ...this.config.get(name)?.options };
  }

  configure(request: ConfigureAnalyzerRequest): void {
    const config: typeof this.config = new Map();
    request.getPolicyconfigMap().forEach((entry, name) => {
      const options = entry.getProperties()?.toJavaScript() ?? {};
      config.set(name, { level: decodeLevel(entry.getEnforcementlevel()), options });
    });
    const errors = [...config].flatMap(([name, { options }]) => this.configError(name, options) ?? []);
    if (errors.length > 0) throw new Error(`The policy configuration is wrong.\n${errors.join("\n")}`);
    this.config = config;
  }

  /** The engine lets a misspelt rule or option pass in silence. */
  private configError(name: string, options: Fields): string | undefined {
    if (name === "all") return Object.keys(options).length > 0 ? "all: It takes only a level." : undefined;
    const names = this.policies.map((policy) => policy.name);
    if (!names.includes(name)) return `${name}: No rule has this name. The rules are ${names.join(", ")}.`;
    const rule = this.rules.find((candidate) => candidate.name === name);
    try {
      if (rule) parseOptions(rule, options);
      return undefined;
    } catch (error) {
      return (error as Error).message;
    }
  }
}
