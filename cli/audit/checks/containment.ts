import { groupBy, sortedSet } from "../../blast-radius/collections";
import { type Path, worstFirst } from "../../blast-radius/report";
import { chainOf, reachInWords } from "../../blast-radius/text";
import { fail, pass, unused, warn } from "../../verify/check";
import { sampleOf } from "../../verify/facts";
import { type Check, factsNamed, type Finding, notChecked, on, onHosts } from "../check";
import type { Evidence } from "../evidence";
import { need } from "../gap";
import { controlPlanesIn } from "../lists";

/** Its worst path. The report's blast radius has them all. */
function wayOut({ name, worst }: { name: string; worst: Path }): Finding[] {
  const notes = [worst.waits && ", after a wait", !worst.confirmed && ", not confirmed"].filter(Boolean).join("");
  const chain = `to ${reachInWords[worst.leadsTo]}${notes}: ${chainOf(worst).join("; ")}`;
  return on(name, { ...warn(chain), fix: worst.fix });
}

function workersStayPut({ radius }: Evidence): Finding[] {
  const { report, gaps } = need(radius);
  const workers = report.nodes.filter(({ controlPlane, lostAt }) => !controlPlane && lostAt === undefined);
  if (workers.length === 0) return [unused("there is no worker")];
  const leading = workers
    .flatMap(({ name, paths: [worst] }) => (worst && worst.leadsTo !== "workloads" ? { name, worst } : []))
    .sort((a, b) => worstFirst(a.worst, b.worst));
  return [pass(), ...leading.flatMap(wayOut), ...gaps.map(notChecked)];
}

/** A control plane has the cluster already, so only a worker's keys count. */
function keysToOtherNodes(evidence: Evidence): Finding[] {
  const controlPlanes = controlPlanesIn(evidence.lists);
  const doors = groupBy(factsNamed(evidence, "admits-key"), ({ fields: [key] }) => key);
  return onHosts(evidence, (facts, { name }) => {
    facts.fields("logins-read");
    const held = controlPlanes.includes(name) ? [] : facts.all("holds-key");
    const opening = held.flatMap(([key = "", file]) => {
      const logins = (doors.get(key) ?? []).flatMap(({ node, fields }) =>
        node === name ? [] : `${fields[1]}@${node}`,
      );
      return logins.length > 0 ? fail(`${file} is authorized for ${sampleOf(sortedSet(logins)).text}`) : [];
    });
    return [pass(), ...opening];
  });
}

export const containmentChecks: Check[] = [
  {
    id: "blast-radius",
    title: "No worker's rights lead to another node",
    severity: "high",
    fix: "Narrow the first right in the path, or keep that workload on nodes of its own.",
    assumes: [
      ...["node-authorizer", "node-restriction", "distinct-keys", "node-subjects", "ca-key"],
      ...["bootstrap-files", "kubelet-callers", "masters-files", "node-logins"],
    ],
    judge: workersStayPut,
  },
  {
    id: "node-logins",
    title: "No worker holds another node's SSH key",
    severity: "critical",
    fix: "Delete the private key, and take its public half out of every authorized_keys.",
    needsHosts: true,
    judge: keysToOtherNodes,
  },
];
