import type { RuleFacts } from "../report/findings";
import { type Finding as Judgement, given, type Guarantee, unknown } from "../verify/check";
import type { Facts } from "../verify/facts";
import type { Flags } from "./api-servers";
import type { Evidence } from "./evidence";
import { Gap, ifSeen } from "./gap";
import type { HostEvidence } from "./hosts";

export interface Finding extends Judgement {
  /** Where it is not the check's own. */
  fix?: string;
}

export interface Check {
  id: string;
  guarantee?: Guarantee;
  title: string;
  severity: RuleFacts["severity"];
  /** What to do about a failure or a warning. */
  fix: string;
  /** No API shows it. */
  needsHosts?: true;
  /** Checks whose failure makes this one's answer too kind. */
  assumes?: string[];
  /** May throw a `Gap`. */
  judge(evidence: Evidence): Finding[] | Promise<Finding[]>;
}

export const notChecked = ({ message, fix }: Gap): Finding => ({ ...unknown(message), fix });

export const on = (node: string | undefined, found: Finding | Finding[]): Finding[] =>
  [found].flat().map((finding) => ({ ...finding, node }));

export const onApiServers = ({ apiServers }: Evidence, judge: (flags: Flags) => Finding | Finding[]): Finding[] =>
  apiServers.flatMap(({ node, flags }) => on(node, flags instanceof Gap ? notChecked(flags) : judge(flags)));

export const noInventory = new Gap("no API shows this, and the hosts were not read", "Name them with --inventory.");

/** A Node that the inventory leaves out must not pass with the others. */
function unlisted({ lists: { nodes }, hosts = [] }: Evidence): Finding[] {
  if (nodes instanceof Gap) return [notChecked(nodes)];
  const listed = new Set(hosts.map(({ name }) => name));
  const gap = new Gap("it is not in the inventory", "Add it, under the name of its Node.");
  return nodes.flatMap(({ metadata: { name } }) => (listed.has(name) ? [] : on(name, notChecked(gap))));
}

export function onHosts(
  evidence: Evidence,
  judge: (facts: Facts, host: HostEvidence) => Finding | Finding[],
  only: (name: string) => boolean = () => true,
): Finding[] {
  if (!evidence.hosts) return [notChecked(noInventory)];
  const findings = evidence.hosts.flatMap((host) => {
    const { name, facts } = host;
    return on(name, facts instanceof Gap ? notChecked(facts) : given(facts, () => judge(facts, host)));
  });
  return [...findings, ...unlisted(evidence)].filter(({ node }) => node === undefined || only(node));
}

/** Every line of one fact, from the hosts that answered. */
export const factsNamed = ({ hosts = [] }: Evidence, fact: string): { node: string; fields: string[] }[] =>
  hosts.flatMap(({ name, facts }) => (ifSeen(facts)?.all(fact) ?? []).map((fields) => ({ node: name, fields })));
