import { Command, Option } from "commander";
import { readScript } from "../components/hosts/scripts";
import { adminGroup } from "../components/plan/access";
import { adminBinding, pulumiGroup, sharedAdminBinding } from "../components/plan/core-bindings";
import type { Inventory } from "../components/plan/inventory";
import {
  checkDestination,
  type Credential,
  type CredentialOptions,
  deliver,
  issueCredential,
  withCredentialOptions,
} from "./credential";
import { wholeNumber } from "./options";
import { type ControlPlaneChoice, onAnyControlPlane, outputOf } from "./remote/control-plane";
import { cliScript } from "./remote/scripts";
import { type ClusterOutputs, findStack, readCluster, type StackOptions, withStackOptions } from "./stack";

const GROUP = "system:masters";
const NAME = "break-glass";

export interface BreakGlassOptions extends CredentialOptions {
  minutes: number;
}

export interface RepairOptions extends ControlPlaneChoice {
  /** Also restores the shared kubeconfig's binding, and so every copy of that file. */
  reviveKubeconfig?: boolean;
}

/** Says in the audit log who broke the glass. */
const userName = (): string =>
  `bulkhead:break-glass:${(process.env.USER ?? "unknown").replace(/[^\w.-]/g, "_").slice(0, 40)}`;

export function breakGlass(cluster: ClusterOutputs, options: BreakGlassOptions): Promise<Credential> {
  const request = { purpose: NAME, name: NAME, user: userName(), group: GROUP, minutes: options.minutes };
  return issueCredential(cluster, request, options);
}

/** Restores the bindings that steps and Pulumi rely on. It needs no path from this machine to the API. */
export function repairBindings(inventory: Inventory, options: RepairOptions = {}): Promise<string> {
  const shared = inventory.adminKubeconfig === false ? [] : [sharedAdminBinding(inventory.adminGroup ?? adminGroup(1))];
  const bindings = [adminBinding("kubeadm:cluster-admins"), ...shared, adminBinding(pulumiGroup)];
  const script = [
    readScript("lib/api.sh"),
    cliScript("scripts/member.sh", "scripts/sign.sh", "scripts/repair-bindings.sh"),
  ].join("\n");
  return onAnyControlPlane(inventory, options, (remote, { address }) =>
    outputOf(remote, script, {
      CLUSTER_ID: inventory.clusterId,
      ADDRESS: address,
      SUBJECT: `/O=${GROUP}/CN=${userName()}`,
      BINDINGS: bindings.map((binding) => JSON.stringify(binding)).join("\n"),
      ONLY_CHECK: options.reviveKubeconfig ? "" : (shared[0]?.metadata.name ?? ""),
    }),
  );
}

async function issue(cluster: ClusterOutputs, options: BreakGlassOptions & { output?: string }): Promise<void> {
  checkDestination(options.output);
  const { kubeconfig, expires } = await breakGlass(cluster, options);
  console.error(`This ${GROUP} kubeconfig cannot be revoked. It ends at ${expires.toISOString()}.`);
  deliver(kubeconfig, options.output, NAME);
}

export function breakGlassCommand(): Command {
  const repair = new Option(
    "--repair",
    "restore the bindings of Bulkhead's steps and Pulumi, and hand out no credential",
  );
  const revive = new Option(
    "--revive-kubeconfig",
    "repair, and restore the exported kubeconfig too, stolen copies included",
  );
  const issuing = ["minutes", "output", "proxyUrl"];
  return withCredentialOptions(withStackOptions(new Command(NAME)))
    .description(`issue a ${GROUP} kubeconfig that lasts minutes`)
    .option("--minutes <n>", "how long it lasts, up to 60", wholeNumber(1, 60), 10)
    .addOption(repair.conflicts(issuing))
    .addOption(revive.conflicts(issuing).implies({ repair: true }))
    .action(
      async (options: StackOptions & BreakGlassOptions & RepairOptions & { output?: string; repair?: boolean }) => {
        const cluster = await readCluster(await findStack(options));
        if (options.repair) console.log(await repairBindings(cluster.inventory, options));
        else await issue(cluster, options);
      },
    );
}
