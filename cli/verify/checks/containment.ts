import type { Path } from "../../blast-radius/report";
import {
  type Check,
  counted,
  type Finding,
  isControlPlane,
  none,
  onNodes,
  pass,
  unknown,
  unused,
  warn,
} from "../check";
import type { Evidence } from "../evidence";

function wayToCluster([first, ...others]: Path[]): Finding {
  if (!first) return pass();
  const chain = first.steps.map(({ how, gains }) => `${how} → ${gains}`).join("; ");
  const more = others.length > 0 ? ` and ${counted(others.length, "other path")}` : "";
  return warn(`${chain}. \`bulkhead blast-radius\` shows the fix${more}`);
}

function workersStayPut({ pathsToCluster }: Evidence): Finding[] {
  if (pathsToCluster instanceof Error) return [unknown(pathsToCluster.message)];
  if (pathsToCluster.size === 0) return [unused("there is no worker")];
  return [...pathsToCluster].map(([node, paths]) => ({ ...wayToCluster(paths), node }));
}

export const containmentChecks: Check[] = [
  { id: "blast-radius", title: "No worker leads to the whole cluster", judge: workersStayPut },
  {
    id: "trust-rotation",
    title: "No rotation of trust is unfinished",
    judge: (evidence) =>
      onNodes(
        evidence,
        (facts) =>
          none(facts, "double-roots", (files) => `an old and a new root are both in ${files}. Run \`pulumi up\` again`),
        isControlPlane,
      ),
  },
];
