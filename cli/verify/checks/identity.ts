import {
  adminTrouble,
  type Check,
  counted,
  fail,
  type Finding,
  given,
  gotThrough,
  noFiles,
  none,
  onNodes,
  pass,
  unknown,
} from "../check";
import type { Evidence } from "../evidence";
import { describe, Facts, sampleOf, succeeded } from "../facts";

/** Judges attempts that a node made with its own credential, each of which must be forbidden. */
function refusals(evidence: Evidence, attempts: Record<string, string>): Finding[] {
  return onNodes(evidence, (facts) => {
    const signIn = facts.answer("signed-in");
    if (!succeeded(signIn)) return unknown(`its credential could not be tried: ${describe(signIn)}`);
    return Object.entries(attempts).flatMap(([name, action]) =>
      given(facts, () => {
        const answer = facts.answer(name);
        if (gotThrough(answer)) return fail(`may ${action}`);
        return answer.status === 403 ? pass() : unknown(`trying to ${action} gave ${describe(answer)}`);
      }),
    );
  });
}

function distinctKeys(evidence: Evidence): Finding[] {
  const holders = new Map<string, Set<string>>();
  const identities = new Set<string>();
  for (const { node, observed } of evidence.hosts) {
    if (!(observed instanceof Facts)) continue;
    const clientKeys = observed.all("credential").flatMap((fields) => fields.slice(1));
    for (const key of clientKeys) identities.add(key);
    for (const key of [...clientKeys, ...observed.all("serving-key").flat()]) {
      holders.set(key, (holders.get(key) ?? new Set<string>()).add(node.name));
    }
  }
  const shared = [...holders.values()].filter((names) => names.size > 1);
  const count = `${counted(identities.size, "distinct identity", "distinct identities")} on ${counted(evidence.hosts.length, "node")}`;
  return [
    shared.length > 0 ? fail(count) : pass(count),
    ...shared.map((names) => fail(`${sampleOf([...names]).text} share a key`)),
    ...onNodes(evidence, (facts) => {
      for (const needed of ["credential", "serving-key"]) facts.fields(needed);
      return pass();
    }),
  ];
}

export function ownSubject(subject: string, node: string): Finding {
  const parts = subject.split(",").sort().join(",");
  return parts === `CN=system:node:${node},O=system:nodes` ? pass() : fail(`its kubelet is ${subject}`);
}

export const identityChecks: Check[] = [
  { id: "distinct-keys", guarantee: 1, title: "No two nodes share a key", judge: distinctKeys },
  {
    id: "node-subjects",
    guarantee: 1,
    title: "Each kubelet is system:node:<its name>",
    judge: (evidence) =>
      onNodes(evidence, (facts, { name }) => {
        const [subject = ""] = facts.fields("credential");
        return ownSubject(subject, name);
      }),
  },
  {
    id: "node-secrets",
    guarantee: 1,
    title: "A node is refused others' Secrets",
    judge: (evidence) => [
      ...refusals(evidence, {
        "read-secret": "read a Secret that none of its pods uses",
        "list-secrets": "list Secrets",
      }),
      ...given(evidence.cluster, (facts) =>
        none(facts, "opened-namespaces", (names) => `a RoleBinding lets nodes read the Secrets in ${names}`),
      ),
    ],
  },
  {
    id: "node-restriction",
    guarantee: 1,
    title: "A node cannot act as another",
    judge: (evidence) =>
      refusals(evidence, {
        "read-node": "read another Node",
        "write-node": "write another Node",
        "request-certificate": "ask for another node's certificate",
      }),
  },
  {
    id: "roster",
    guarantee: 1,
    title: "An undeclared node is refused",
    judge: ({ cluster }) =>
      given(cluster, (facts) => {
        const answer = facts.answer("undeclared-node");
        if (gotThrough(answer)) return fail("a node that the stack does not declare may register");
        return answer.message.includes("bulkhead-roster") ? pass() : unknown(adminTrouble(answer));
      }),
  },
  {
    id: "ca-key",
    guarantee: 1,
    title: "No worker holds the CA's key",
    judge: (evidence) =>
      onNodes(
        evidence,
        (facts) => noFiles(facts, "ca-key-files", (files) => `the key is in ${files}`),
        ({ role }) => role === "worker",
      ),
  },
];
