import type { PolicyPackConfig } from "@pulumi/policy";
import * as proto from "@pulumi/pulumi/proto/analyzer_pb";
import { Struct } from "google-protobuf/google/protobuf/struct_pb";
import { encodeLevel, encodeSeverity } from "./enums";
import type { Pack, ServedPolicy } from "./pack";

const toStruct = (value: object): Struct => Struct.fromJavaScript(JSON.parse(JSON.stringify(value)));

function describePolicy(policy: ServedPolicy): proto.PolicyInfo {
  const { configSchema, framework } = policy;
  const forResources = policy.validateResource ?? policy.remediateResource;
  const info = new proto.PolicyInfo()
    .setName(policy.name)
    .setDisplayname(policy.displayName ?? "")
    .setDescription(policy.description)
    .setPolicyType(forResources ? proto.PolicyType.POLICY_TYPE_RESOURCE : proto.PolicyType.POLICY_TYPE_STACK)
    .setEnforcementlevel(encodeLevel(policy.enforcementLevel ?? "advisory"))
    .setSeverity(encodeSeverity(policy.severity))
    .setTagsList(policy.tags ?? [])
    .setRemediationSteps(policy.remediationSteps ?? "")
    .setUrl(policy.url ?? "");
  if (configSchema)
    info.setConfigschema(
      new proto.PolicyConfigSchema()
        .setProperties(toStruct(configSchema.properties))
        .setRequiredList(configSchema.required ?? []),
    );
  if (framework)
    info.setFramework(
      new proto.PolicyComplianceFramework()
        .setName(framework.name)
        .setVersion(framework.version)
        .setReference(framework.reference)
        .setSpecification(framework.specification),
    );
  return info;
}

export function describePack(pack: Pack, initialConfig: PolicyPackConfig = {}): proto.AnalyzerInfo {
  const info = new proto.AnalyzerInfo()
    .setName(pack.name)
    .setVersion(pack.version)
    .setSupportsconfig(true)
    .setPoliciesList(pack.policies.map(describePolicy));
  const entryOf = (name: string): Exclude<PolicyPackConfig[string], string> => {
    const entry = initialConfig[name] ?? {};
    return typeof entry === "string" ? { enforcementLevel: entry } : entry;
  };
  for (const name of Object.keys(initialConfig)) {
    const { enforcementLevel, ...options } = entryOf(name);
    // The protocol cannot leave a level out: it would read as advisory.
    const level =
      enforcementLevel ??
      entryOf("all").enforcementLevel ??
      pack.policies.find((policy) => policy.name === name)?.enforcementLevel;
    const config = new proto.PolicyConfig().setEnforcementlevel(encodeLevel(level ?? "advisory"));
    if (Object.keys(options).length > 0) config.setProperties(toStruct(options));
    info.getInitialconfigMap().set(name, config);
  }
  return info;
}
