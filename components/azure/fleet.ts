import type * as pulumi from "@pulumi/pulumi";
import type { ClusterNodeArgs } from "../cluster/args";
import { keepRecord } from "../cluster/record";
import type { Role } from "../plan/inventory";
import { machineAddress, machineShape } from "./plan/fleet";
import { type Machine, reviewMachine } from "./plan/ledger";
import type { Balancer } from "./balancer";
import { AzureHost } from "./host";
import { LostHost } from "./lost-host";
import { createMachine } from "./machine";
import { createPodRoutes, type Network } from "./network";
import { type Scope, vmIdOf } from "./scope";
import type { SecurityGroup } from "./security-groups";
import type { Succession } from "./succession";

export interface SharedResources {
  network: Network;
  balancer: Balancer;
  securityGroups: Record<Role, SecurityGroup>;
  transferAccountId: pulumi.Input<string>;
  /** For control planes. */
  identityId?: pulumi.Input<string>;
  succession: Succession;
}

/** Builds a VM for each machine that is not lost, and gives them all as the cluster's nodes. */
export function createFleet(scope: Scope, machines: Machine[], shared: SharedResources): ClusterNodeArgs[] {
  const { azure, cluster, parent } = scope;
  const { network, balancer, securityGroups, transferAccountId, identityId, succession } = shared;
  const routes = createPodRoutes(
    scope,
    network,
    machines.filter((machine) => !machine.lost),
  );

  return machines.map((machine) => {
    const { name, role } = machine;
    const address = machineAddress(cluster.nodeSubnet, machine);
    if (machine.lost) return { name, role, lost: true, host: new LostHost(address) };

    const pool = azure.pools[machine.pool]!;
    const declared = machineShape(machine, pool);
    const vm = createMachine(scope, machine, declared.hardware, {
      subnetId: network.subnetId,
      securityGroup: securityGroups[role],
      ...(role === "control-plane" && { backendPoolId: balancer.backendPoolId, identityId }),
      after: succession.before(machine).then((releases) => [...releases, routes.get(name) ?? []].flat()),
    });
    keepRecord(`${scope.name}-${name}-built`, { declared, review: reviewMachine }, { parent, dependsOn: vm });
    const host = new AzureHost({ vm, address, transferAccountId, vmId: vmIdOf(scope, name) });
    const takeover = succession.takeover(machine, vm);
    return { name, role, pool: machine.pool, labels: pool.labels, taints: pool.taints, host, takeover };
  });
}
