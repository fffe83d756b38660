import ipaddr from "ipaddr.js";
import { defineRule, quote } from "../../core/rule";
import { type Ingress, ingressOf } from "./firewalls";

const members = (values: string[]): string[] => values.flatMap((value) => value.split(",")).map((part) => part.trim());
const isEverything = (source: string): boolean => /^(\*|any|internet|(0\.0\.0\.0)?\/0|0\.0\.0\.0)$/i.test(source);

/** A range larger than any that one organisation holds, so that the world in two halves counts too. */
function isWorld(source: string): boolean {
  if (isEverything(source)) return true;
  if (!ipaddr.isValidCIDR(source)) return false;
  const [address, bits] = ipaddr.parseCIDR(source);
  return bits < (address.kind() === "ipv4" ? 8 : 7);
}

function coversSsh({ protocol, ports }: Ingress): boolean {
  if (!/^(tcp|6|\*|-1|all|any)$/i.test(protocol ?? "")) return false;
  return members(ports).some((port) => {
    const [from, to = from] = port.split(/[-:]/).map(Number);
    return /^(\*|all|any)$/i.test(port) || (from! <= 22 && 22 <= to!);
  });
}

export const sshNotOpenToWorld = defineRule({
  name: "ssh-not-open-to-world",
  description: "No firewall rule opens port 22 to the internet.",
  fix: "Allow only your own address ranges, or go through a bastion.",
  severity: "high",
  level: "mandatory",
  *check(resource) {
    const rules = ingressOf(resource).filter(coversSsh);
    const denials = rules.filter(({ deny, sources }) => deny && members(sources).some(isEverything));
    const firstDenial = denials.reduce((first, { priority = Infinity }) => Math.min(first, priority), Infinity);
    for (const { at, sources, deny, isNew, priority = 0 } of rules) {
      const world = members(sources).find(isWorld);
      if (world && !deny && !(firstDenial < priority))
        yield { at, isNew, cause: `The rule opens port 22 to ${quote(world)}.` };
    }
  },
});
