import { Command, Option } from "commander";
import type { Inventory } from "../../components/plan/inventory";
import { wholeNumber } from "../options";
import { type ControlPlaneChoice, onAnyControlPlane } from "../remote/control-plane";
import { findStack, readCluster, type StackOptions, withStackOptions } from "../stack";
import { withDeadline } from "../verify/deadline";
import { sampleOf } from "../verify/facts";
import { analyseAndConfirm } from "./analyse";
import { lostNodesIn } from "./lost";
import { toMermaid } from "./mermaid";
import { readObjects, reviewerOn } from "./read";
import type { BlastReport } from "./report";
import { formatReport } from "./table";
import { printable } from "./text";

interface Options extends Pick<ControlPlaneChoice, "cwd" | "open"> {
  /** Seconds that one control plane may take. */
  timeout: number;
}

/** Reads and confirms through the first control plane that can do both. */
export async function blastRadius(
  inventory: Inventory,
  typed: string | undefined,
  options: Options,
): Promise<BlastReport> {
  const node = typed?.trim().toLowerCase();
  const { objects, report } = await onAnyControlPlane(inventory, options, (remote) => {
    const work = readObjects(remote, inventory.clusterId).then(async (objects) => ({
      objects,
      report: await analyseAndConfirm(objects, reviewerOn(remote, inventory.clusterId), node),
    }));
    return withDeadline(work, options.timeout);
  });
  if (node === undefined || report.nodes.length > 0) return report;
  const known = [...objects.nodes.map(({ metadata }) => metadata), ...lostNodesIn(objects.configmaps)];
  const names = sampleOf(known.map(({ name }) => name)).text;
  throw new Error(printable(`The cluster has no node "${node}", and no record of losing one. It knows: ${names}.`));
}

export function blastRadiusCommand(): Command {
  return withStackOptions(new Command("blast-radius"))
    .description("show what root on a node could read, and each path from there to another node or the whole cluster")
    .argument("[node]", "only this node, which may be a lost one, with the names of all that it holds")
    .option("--json", "print the report as JSON")
    .addOption(new Option("--mermaid", "print the paths as a Mermaid flowchart").conflicts("json"))
    .option("--timeout <seconds>", "give up on a control plane after this long", wholeNumber(1, 86_400), 1800)
    .action(async (node: string | undefined, options: StackOptions & Options & { json?: true; mermaid?: true }) => {
      const { inventory } = await readCluster(await findStack(options));
      const report = await blastRadius(inventory, node, options);
      if (options.json) console.log(JSON.stringify(report, null, 2));
      else console.log(options.mermaid ? toMermaid(report) : formatReport(report, { names: node !== undefined }));
    });
}
