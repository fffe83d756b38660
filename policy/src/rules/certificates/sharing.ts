import type { Resource } from "../../core/resource";
import { type Finding, type StackFinding, defineRule, quote } from "../../core/rule";
import type { Stack } from "../../core/stack";
import { dig, text } from "../../core/values";
import { contentsOf } from "../../read/contents";
import { type Certificate, NODES, certificatesOf, nodeNameOf, privateKeysOf } from "./certificates";
import { type TracedCertificate, traceCertificates } from "./graph";

const FLEET = /ScaleSet|Launch(Template|Configuration)|InstanceTemplate/;
/** Groups that earlier releases took for one machine. */
const NEW_FLEET = /:(SpotFleetRequest|SpotFleet|ProjectMetadata(Item)?)$/;

/** The first value that was noted under each key. */
class FirstSeen<Value> extends Map<string, Value> {
  note(key: string, value: Value): Value {
    if (!this.has(key)) this.set(key, value);
    return this.get(key)!;
  }
}

interface Delivery {
  resource: Resource;
  /** Hosts can be told apart only within one way of naming them. */
  naming: string;
  host: string;
}

const createState = (): { nodes: FirstSeen<string>; hosts: FirstSeen<Delivery> } => ({
  nodes: new FirstSeen(),
  hosts: new FirstSeen(),
});

function deliveryBy(resource: Resource): Delivery | undefined {
  const { props, urn } = resource;
  const address = text(dig(props, "connection", "host"));
  if (address) return { resource, naming: "ssh", host: `${address}:${text(dig(props, "connection", "port")) ?? 22}` };
  const machine =
    /RunCommand|Extension/.test(resource.type) && text(props.vmName ?? props.virtualMachineId ?? props.vmId);
  if (machine) return { resource, naming: "agent", host: machine };
  const boots = contentsOf(resource).scripts.some(({ at }) => /data|startup|cloud/i.test(at));
  return boots ? { resource, naming: "boot", host: urn } : undefined;
}

const isNodes = (certificate: Certificate): boolean =>
  nodeNameOf(certificate) !== undefined || certificate.subject?.organizations.includes(NODES) === true;

function* keyReuse(certificate: Certificate, keyId: string | undefined, nodes: FirstSeen<string>): Iterable<string> {
  const name = nodeNameOf(certificate);
  const first = name && keyId && nodes.note(keyId, name);
  if (first && first !== name) yield `Nodes ${quote(first)} and ${quote(name)} have the same private key.`;
}

function* keyOnSeveralHosts(keyId: string, delivery: Delivery, hosts: FirstSeen<Delivery>): Iterable<Finding> {
  const first = hosts.note(`${delivery.naming} ${keyId}`, delivery);
  const cause = "One node's private key goes to every machine of this group.";
  if (FLEET.test(delivery.resource.type)) yield { cause };
  else if (first.host !== delivery.host)
    yield { cause: `One node's private key goes to this host and to that of ${quote(first.resource.name)}.` };
  else if (NEW_FLEET.test(delivery.resource.type)) yield { cause, isNew: true };
}

/** A node may have two certificates with its name: one as a client, and one to serve with. */
function* sharedNames(certificates: TracedCertificate[]): Iterable<StackFinding> {
  const holders = new FirstSeen<TracedCertificate>();
  for (const certificate of certificates) {
    const { resource, issuer, hasHosts, clientOnly } = certificate;
    const name = nodeNameOf(certificate);
    if (name === undefined) continue;
    const first = holders.note(JSON.stringify([issuer, name, clientOnly ?? !hasHosts]), certificate);
    if (first !== certificate)
      yield { resource, cause: `It has the same identity, node ${quote(name)}, as ${quote(first.resource.name)}.` };
  }
}

function* sharedKeys(stack: Stack, certificates: TracedCertificate[]): Iterable<StackFinding> {
  const { nodes, hosts } = createState();
  const nodeKeys = new Set<Resource | undefined>();
  for (const certificate of certificates.filter(isNodes)) {
    const { resource, key, keyResource } = certificate;
    nodeKeys.add(keyResource);
    // A key that is known was judged with its resource.
    if (!key) for (const cause of keyReuse(certificate, keyResource?.urn, nodes)) yield { resource, cause };
  }
  for (const resource of stack.resources) {
    const delivery = deliveryBy(resource);
    if (!delivery) continue;
    const properties = Object.keys(resource.props).filter((name) => !/^(triggers|connection|tags)$/.test(name));
    for (const source of properties.flatMap((name) => stack.sourcesOf(resource, name)))
      if (nodeKeys.has(source))
        for (const finding of keyOnSeveralHosts(source.urn, delivery, hosts)) yield { ...finding, resource };
  }
}

export const nodeIdentityUnique = defineRule({
  name: "node-identity-unique",
  description: "No two nodes share a private key or an identity.",
  fix: "Make a key and a certificate for each node, and send them to that node alone.",
  severity: "critical",
  level: "mandatory",
  guarantee: 1,
  *check(resource, { state }) {
    const { nodes, hosts } = state(createState);
    for (const certificate of certificatesOf(resource).filter(isNodes)) {
      const { at, key, carried } = certificate;
      for (const cause of keyReuse(certificate, key?.id, nodes)) yield { at, cause };
      const delivery = carried && key && privateKeysOf(resource).has(key.id) && deliveryBy(resource);
      if (delivery) for (const finding of keyOnSeveralHosts(key.id, delivery, hosts)) yield { ...finding, at };
    }
  },
  *checkStack(stack) {
    const certificates = traceCertificates(stack);
    yield* sharedNames(certificates);
    yield* sharedKeys(stack, certificates);
  },
});
