import { Command } from "commander";
import { maxNodes } from "../../components/plan/fields";
import { storedResources } from "../backup-state";
import { declaredHosts } from "../hosts";
import { wholeNumber } from "../options";
import { projectRemotes } from "../remote";
import { findStack, readClusterIfAny, type Stack, type StackOptions, withStackOptions } from "../stack";
import { endOf } from "../verify/certificates";
import { gatherNodes, type GatherOptions } from "./gather";
import { type StoredRecord, unfinishedRequests } from "./records";
import { halfDone, type Status } from "./status";
import { formatStatus } from "./text";

type StatusOptions = StackOptions & GatherOptions & { json?: boolean };

/** The stack's outputs may lack the nodes of an `up` that has not finished. */
async function readStatus(stack: Stack, options: StatusOptions): Promise<Status> {
  const { inventory } = (await readClusterIfAny(stack)) ?? {};
  const finished = inventory?.nodes ?? [];
  const open = projectRemotes(options.cwd);
  const [known, declared, stored] = await Promise.all([
    gatherNodes(finished, options, open),
    declaredHosts(stack).catch((error: Error) => {
      if (!inventory) throw error;
      console.error("The preview failed, so nodes that are new since the last finished `up` are left out.");
      return [];
    }),
    storedResources<StoredRecord["outputs"]>(stack),
  ]);
  const newcomers = declared.filter((host) => !finished.some(({ name }) => name === host.name));
  const nodes = [
    ...known.map((node, index) => ({ ...node, role: finished[index]!.role })),
    ...(await gatherNodes(newcomers, options, open)),
  ];
  return {
    kubernetesVersion: inventory?.kubernetesVersion,
    caEnd: inventory && endOf(inventory.caCertPem).toISOString(),
    backupSchedule: inventory?.backup?.schedule,
    nodes,
    halfDone: [...unfinishedRequests(stored), ...halfDone(nodes, inventory?.kubernetesVersion)],
  };
}

export function statusCommand(): Command {
  return withStackOptions(new Command("status"))
    .description("show versions, etcd, certificate dates, the last backup and anything half done")
    .option("--json", "print it as JSON")
    .option("--timeout <seconds>", "give up on a node after this long", wholeNumber(1, 86_400), 120)
    .option("--parallel <nodes>", "ask this many nodes at once", wholeNumber(1, maxNodes), 20)
    .action(async (options: StatusOptions) => {
      const status = await readStatus(await findStack(options), options);
      console.log(options.json ? JSON.stringify(status, null, 2) : formatStatus(status));
    });
}
