import type { InventoryNode } from "../../../components/plan/inventory";
import { type Check, fail, type Finding, given, onNodes, pass, unknown, unused, warn } from "../check";
import type { Evidence } from "../evidence";
import { Facts, sampleOf } from "../facts";
import { peersOf } from "../peers";

const RESTART_NETWORK = "`systemctl restart bulkhead-network`";

const withoutProbe: Record<string, Finding> = {
  "own-cni": unused("podNetwork.type is none, so there is no probe to send from"),
  older: warn("not tried, as an older Bulkhead built it and it has no probe yet. Run `pulumi up`"),
  gone: unknown(`its probe namespace is gone. Run ${RESTART_NETWORK} there`),
};

const onProbes = (evidence: Evidence, judge: (facts: Facts, node: InventoryNode) => Finding | Finding[]): Finding[] =>
  onNodes(evidence, (facts, node) => withoutProbe[facts.fields("pod-probe")[0] ?? ""] ?? judge(facts, node));

/** What a host saw on itself that would stop its pods' traffic. */
function suspectsOn(name: string, facts: Facts): string[] {
  return [
    ...facts.all("forwarding-off").map(() => `net.ipv4.ip_forward is 0 on ${name}`),
    ...facts.all("dropping-chain").map(([chain]) => `the chain "${chain}" on ${name} drops forwarded traffic`),
  ];
}

const likelyCause = (suspects: string[], otherwise: string): string =>
  `Likely cause: ${suspects.join(", or ") || otherwise}`;

function podToPod(evidence: Evidence): Finding[] {
  const peers = peersOf(evidence.inventory.nodes);
  const observations = new Map(evidence.hosts.map(({ node, observed }) => [node.name, observed]));

  function judgePair(facts: Facts, from: string, to: string, fact: string): Finding {
    const [outcome] = facts.fields(fact);
    if (outcome === "reached") return pass();
    const there = observations.get(to);
    if (!(there instanceof Facts)) return unknown(`pod traffic to ${to} is not judged, as ${to} could not be probed`);
    // Nothing there could have answered, and that node's own finding says why.
    if (there.all("pod-probe")[0]?.[0] !== "ready") return unused();
    const suspects = [
      ...(outcome === "no-route" ? [`${from} has lost its route to ${to}'s pods (run ${RESTART_NETWORK} there)`] : []),
      ...suspectsOn(from, facts),
      ...suspectsOn(to, there),
    ];
    const otherwise = "a firewall or a lost route on either, or a network that drops packets with pods' addresses";
    return fail(`pod traffic does not cross between ${from} and ${to}. ${likelyCause(suspects, otherwise)}`);
  }

  return onProbes(evidence, (facts, { name }) => {
    const { next, controlPlane } = peers.get(name) ?? {};
    if (!next) return unused("there is only one node");
    const toward = (peer: InventoryNode | undefined, fact: string): Finding[] =>
      peer ? given(facts, () => judgePair(facts, name, peer.name, fact)) : [];
    return [...toward(next, "pods-of-next"), ...toward(controlPlane, "pods-of-control-plane")];
  });
}

function serviceTraffic(facts: Facts, { name }: InventoryNode): Finding {
  if (!facts.has("service")) return unknown("its kubelet's credential could not read the kubernetes Service");
  const [address, outcome] = facts.fields("service");
  if (outcome === "reached") return pass();
  const otherwise = "kube-proxy is not running there, or a firewall keeps pods from port 6443 of the control planes";
  const cause = likelyCause(suspectsOn(name, facts), otherwise);
  return fail(`its pods do not reach the kubernetes Service at ${address}. ${cause}`);
}

function dns(evidence: Evidence): Finding[] {
  const silent = evidence.hosts.filter(({ observed }) => observed instanceof Error).map(({ node }) => node.name);
  const resolves = (facts: Facts): boolean => facts.all("dns").some(([, found]) => found);
  const worksSomewhere = evidence.hosts.some(({ observed }) => observed instanceof Facts && resolves(observed));
  const otherwise = worksSomewhere
    ? "kube-proxy there, or the way from there to CoreDNS's pods, since other nodes get an answer"
    : `CoreDNS is not serving${silent.length > 0 ? `, or ran on ${sampleOf(silent).text}` : ""}. ` +
      "See `kubectl -n kube-system get pods -o wide -l k8s-app=kube-dns`";

  return onProbes(evidence, (facts, { name }) => {
    const [server, found] = facts.fields("dns");
    if (!found) {
      const cause = likelyCause(suspectsOn(name, facts), otherwise);
      return fail(`its pods cannot resolve the kubernetes Service through ${server}. ${cause}`);
    }
    const [address = found] = facts.all("service")[0] ?? [];
    return found === address ? pass() : fail(`${server} gives ${found} for the kubernetes Service, not ${address}`);
  });
}

export const trafficChecks: Check[] = [
  { id: "pod-traffic", title: "Pods reach other nodes' pods", judge: podToPod },
  { id: "service-traffic", title: "Pods reach a Service", judge: (evidence) => onProbes(evidence, serviceTraffic) },
  { id: "dns", title: "Pods resolve a Service's name", judge: dns },
];
