import type { Resource } from "../../core/resource";
import { type Fields, dig, fields, isTrue, list, text, texts } from "../../core/values";

/** One inbound firewall rule, in the same words for every cloud. Unknown members are left out of its lists. */
export interface Ingress {
  at?: string;
  protocol: string | undefined;
  /** Ports, ranges such as "20-25", or a word for all. */
  ports: string[];
  sources: string[];
  /** Where a cloud has them, the lowest number decides. */
  priority?: number;
  deny?: boolean;
  isNew?: boolean;
}

type Reader = (rule: Fields) => Ingress | Ingress[] | undefined;

const is = (value: unknown, word: string): boolean => text(value)?.toLowerCase() === word;
const range = (from: unknown, to: unknown): string[] => (text(from) && text(to) ? [`${text(from)}-${text(to)}`] : []);
const orAll = (given: unknown, known: string[], all = "*"): string[] => (list(given).length === 0 ? [all] : known);
const protocolOrAll = (protocol: unknown): string | undefined => (protocol ? text(protocol) : "*");

const azure: Reader = (outer) => {
  const rule = { ...outer, ...fields(outer.properties) };
  const deny = is(rule.access, "deny");
  const destinations = texts(rule.destinationAddressPrefix, rule.destinationAddressPrefixes);
  const deniesEverywhere = deny && destinations.includes("*") && is(rule.sourcePortRange, "*");
  if (!is(rule.direction, "inbound") || !(is(rule.access, "allow") || deniesEverywhere)) return undefined;
  return {
    protocol: text(rule.protocol),
    ports: texts(rule.destinationPortRange, rule.destinationPortRanges),
    sources: texts(rule.sourceAddressPrefix, rule.sourceAddressPrefixes),
    priority: Number(text(rule.priority)),
    deny,
  };
};

const aws: Reader = (rule) => {
  if (rule.type !== undefined && !is(rule.type, "ingress")) return undefined;
  const protocol = text(rule.protocol ?? rule.ipProtocol);
  return {
    protocol,
    ports: /^(-1|all)$/i.test(protocol ?? "") ? ["*"] : range(rule.fromPort, rule.toPort),
    sources: texts(rule.cidrBlocks, rule.ipv6CidrBlocks, rule.cidrIpv4, rule.cidrIpv6, rule.cidrIp, rule.cidrs),
  };
};

const google: Reader = (rule) => {
  if (isTrue(rule.disabled) || (rule.direction !== undefined && !is(rule.direction, "ingress"))) return undefined;
  const anySource = [rule.sourceRanges, rule.sourceTags, rule.sourceServiceAccounts].flatMap(list);
  return list(rule.allows ?? rule.allowed)
    .map(fields)
    .map((allow) => ({
      protocol: text(allow.protocol ?? allow.ipProtocol),
      ports: orAll(allow.ports, texts(allow.ports)),
      sources: orAll(anySource, texts(rule.sourceRanges)),
    }));
};

const openstack: Reader = (rule) => {
  if (!is(rule.direction, "ingress")) return undefined;
  return {
    protocol: protocolOrAll(rule.protocol),
    ports: rule.portRangeMin ? range(rule.portRangeMin, rule.portRangeMax) : ["*"],
    sources:
      rule.remoteIpPrefix || rule.remoteGroupId || rule.remoteAddressGroupId ? texts(rule.remoteIpPrefix) : ["*"],
  };
};

const digitalOcean: Reader = (rule) => ({
  protocol: text(rule.protocol),
  ports: is(rule.portRange, "0") ? ["*"] : orAll(rule.portRange, texts(rule.portRange)),
  sources: texts(rule.sourceAddresses),
});

const hetzner: Reader = (rule) =>
  is(rule.direction, "in")
    ? { protocol: text(rule.protocol), ports: texts(rule.port), sources: texts(rule.sourceIps) }
    : undefined;

const linode: Reader = (rule) =>
  is(rule.action, "accept")
    ? {
        protocol: text(rule.protocol),
        ports: orAll(rule.ports, texts(rule.ports)),
        sources: texts(rule.ipv4s, rule.ipv6s),
      }
    : undefined;

/** EKS opens SSH to everyone if a node group has a key and names no source. */
const eksNodeGroup: Reader = ({ ec2SshKey, sourceSecurityGroupIds, sourceSecurityGroups }) =>
  ec2SshKey && list(sourceSecurityGroupIds ?? sourceSecurityGroups).length === 0
    ? { protocol: "tcp", ports: ["22"], sources: ["0.0.0.0/0"], isNew: true }
    : undefined;

/** A type, how its rules are read, and the property that lists them unless the resource is itself one rule. */
const FIREWALLS: [type: RegExp, read: Reader, property?: string][] = [
  [/^azure(-native)?:network\b.*:NetworkSecurityGroup$/, azure, "securityRules"],
  [/^azure(-native)?:network\b.*:(Network)?SecurityRule$/, azure],
  [/^aws:ec2\b.*:(Default)?SecurityGroup$/, aws, "ingress"],
  [/^aws-native:ec2:SecurityGroup$/, aws, "securityGroupIngress"],
  [/^aws(-native)?:(ec2|vpc)\b.*:SecurityGroup(Rule|Ingress|IngressRule)$/, aws],
  [/^aws(-native)?:eks\b.*:Node[gG]roup$/, eksNodeGroup, "remoteAccess"],
  [/^aws:lightsail\b.*:InstancePublicPorts$/, aws, "portInfos"],
  [/^(gcp|google-native):compute\b.*:Firewall$/, google],
  [/^openstack:networking\b.*:SecGroupRule$/, openstack],
  [/^digitalocean:.*:Firewall$/, digitalOcean, "inboundRules"],
  [/^hcloud:.*:Firewall$/, hetzner, "rules"],
  [/^linode:.*:Firewall$/, linode, "inbounds"],
];

export function ingressOf({ type, props }: Resource): Ingress[] {
  const [, read, property] = FIREWALLS.find(([pattern]) => pattern.test(type)) ?? [];
  if (!read) return [];
  const placeOf = (index: number): string | undefined =>
    property && Array.isArray(props[property]) ? `${property}[${index}]` : property;
  return list(property ? dig(props, property) : props).flatMap((rule, index) =>
    [read(fields(rule)) ?? []].flat().map((ingress) => ({ ...ingress, at: placeOf(index) })),
  );
}
