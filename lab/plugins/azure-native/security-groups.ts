// Each rule is an entry of its own, however it was written.
import ipaddr from "ipaddr.js";
import { all, AzureError, drop, type Entry, parentOf, save } from "./store";
import { whileUpdating } from "./updating";

type Rule = Entry<"securityRule">["inputs"];

function overlap(a: string, b: string): boolean {
  const [[first, bits], [second, otherBits]] = [ipaddr.IPv4.parseCIDR(a), ipaddr.IPv4.parseCIDR(b)];
  return first.match(second, Math.min(bits, otherBits));
}

function requireValid(rules: Rule[]): void {
  for (const { securityRuleName, priority, sourceAddressPrefixes: ranges = [] } of rules) {
    if (ranges.some((range, index) => ranges.slice(0, index).some((other) => overlap(range, other)))) {
      const message = `${securityRuleName} has source ranges that overlap.`;
      throw new AzureError("Bad Request", "OverlappingSubnetsNotPermittedInSecurityRule", message);
    }
    if (rules.filter((other) => other.priority === priority).length > 1) {
      throw new AzureError("Bad Request", "SecurityRuleConflict", `Two rules have the priority ${priority}.`);
    }
  }
}

/** A list of rules takes the place of all that the group has. Given none, azure-native sends back those that it finds. */
export function putSecurityGroup({ id, inputs }: Entry<"securityGroup">): void {
  const { resourceGroupName, networkSecurityGroupName, securityRules } = inputs;
  if (!securityRules) return;
  const rules = securityRules.map(({ name, ...rule }) => ({
    ...rule,
    resourceGroupName,
    networkSecurityGroupName,
    securityRuleName: name,
  }));
  requireValid(rules);
  const ids = rules.map((rule) => `${id}/securityRules/${rule.securityRuleName}`);
  rules.forEach((rule, index) =>
    save({ id: ids[index]!, kind: "securityRule", inputs: rule, outputs: {}, hidden: {} }),
  );
  for (const old of all("securityRule", id)) if (!ids.includes(old.id)) drop(old.id);
}

export async function putSecurityRule({ id, inputs }: Entry<"securityRule">): Promise<void> {
  const others = all("securityRule", parentOf(id)).filter((other) => other.id !== id);
  requireValid([inputs, ...others.map((other) => other.inputs)]);
  await whileUpdating(parentOf(id));
}
