import { type Check, given, noFiles, none, onNodes } from "../check";
import { judgeLeftovers, judgeRetention } from "../retention";

export const bootstrapChecks: Check[] = [
  {
    id: "bootstrap-tokens",
    guarantee: 2,
    title: "The cluster has no bootstrap token",
    judge: ({ cluster }) =>
      given(cluster, (facts) => none(facts, "bootstrap-tokens", (names) => `delete from kube-system: ${names}`)),
  },
  {
    id: "bootstrap-files",
    guarantee: 2,
    title: "No host holds a joining credential",
    judge: (evidence) => [
      ...onNodes(evidence, (facts) => noFiles(facts, "bootstrap-files", (files) => `found in ${files}`)),
      ...evidence.hosts.flatMap(({ node, observed, retention }) =>
        (retention ? given(observed, (facts) => judgeRetention(facts, retention)) : []).map((found) => ({
          ...found,
          node: node.name,
        })),
      ),
      ...evidence.hosts.flatMap(({ node, leftovers }) =>
        leftovers ? { ...judgeLeftovers(leftovers), node: node.name } : [],
      ),
    ],
  },
];
