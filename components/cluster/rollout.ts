import * as pulumi from "@pulumi/pulumi";
import type { Step } from "../hosts/host";
import type { Ledger } from "../plan/ledger";
import { mayFound, predecessors } from "../plan/order";
import type { ClusterSettings } from "../plan/settings";
import { AuthorizedKeys } from "../ssh-keys";
import type { ClusterNode } from "./node";
import type { Steps } from "./steps";

export interface RolloutArgs {
  name: string;
  parent: pulumi.Resource;
  settings: ClusterSettings;
  nodes: ClusterNode[];
  steps: Steps;
  ledger: pulumi.Resource & { members: pulumi.Output<Ledger["members"]>; rollout: pulumi.Output<number> };
}

type After = pulumi.Input<pulumi.Resource[]>;

/** The order of one `up`: prepare, found, admit, control planes, workers, settle, keys. Returns the last to settle. */
export function rollOut({ name, parent, settings, nodes, steps, ledger }: RolloutArgs): pulumi.Resource[] {
  const run = (node: ClusterNode, step: Step, dependsOn: After, id = `${node.prefix}-${step.id}`): pulumi.Resource =>
    node.host.run(id, step, { parent, dependsOn });
  const live = nodes.filter((node) => node.isControlPlane && !node.lost);
  const liveNames = live.map((node) => node.name);

  /** Runs a step on each live control plane in turn. */
  const inTurn = (step: (node: ClusterNode) => Step, after: pulumi.Resource[]): pulumi.Resource[] =>
    live.reduce((before, node) => [run(node, step(node), [...before, prepared.get(node)!])], after);

  // A lost node keeps only the steps whose deletion would dial it.
  const prepared = new Map(nodes.map((node) => [node, run(node, steps.prepare(node), [ledger])]));

  const founded = live.slice(0, 1).map((node) => {
    const allowed = ledger.members.apply((members) => mayFound(node.name, members, liveNames));
    const step = steps.found(node, allowed);
    return run(node, step, [prepared.get(node)!], `${name}-${step.id}`);
  });
  const admitted = inTurn((node) => steps.admit(node), founded);

  // Who waits for whom comes from the ledger, which answers only after every node below is declared.
  const inService = new Map<string, pulumi.Resource>();
  const waitsFor = pulumi
    .all([ledger.members, ledger.rollout])
    .apply(([members, rollout]) => predecessors({ members, rollout }, liveNames, settings.maxUnavailable));
  const converge = (node: ClusterNode, after: pulumi.Resource[]): pulumi.Resource[] => {
    const dependsOn = waitsFor.apply((order) => {
      const before = inService.get(order.get(node.name) ?? "");
      return [...after, prepared.get(node)!, ...(before ? [before] : [])];
    });
    const joined = run(node, steps.node(node), dependsOn);
    inService.set(node.name, settings.reboot ? run(node, steps.resume(node), [joined]) : joined);
    return [inService.get(node.name)!];
  };
  const serving = live.flatMap((node) => converge(node, admitted));
  const working = nodes.filter((node) => !node.isControlPlane && !node.lost).flatMap((node) => converge(node, serving));

  const settled = inTurn((node) => steps.settle(node), [...serving, ...working]);

  // Last, since keys may shut Pulumi out.
  for (const node of nodes) {
    for (const [account, keys] of Object.entries(node.authorizedKeys)) {
      const revision = `${node.settings.incarnation} ${settings.repair}`;
      const args = {
        host: node.host,
        account,
        keys,
        allowLockout: settings.allowSshLockout,
        logins: node.visitors,
        revision,
      };
      new AuthorizedKeys(`${node.prefix}-keys-${account}`, args, { parent, dependsOn: settled });
    }
  }
  return settled;
}
