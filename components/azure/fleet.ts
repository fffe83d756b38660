import type * as pulumi from "@pulumi/pulumi";
import type { ClusterNodeArgs } from "../cluster/args";
import { keepRecord } from "../cluster/record";
import { machineAddress, machineShape } from "./plan/fleet";
import { type Machine, reviewMachine } from "./plan/ledger";
import type { Balancer } from "./balancer";
import { AzureHost } from "./host";
import { LostHost } from "./lost-host";
import { createMachine } from "./machine";
import { createPodRoutes, createSecurityGroup, type Network } from "./network";
import type { Scope } from "./scope";

export interface SharedResources {
  network: Network;
  balancer: Balancer;
  transferAccountId: pulumi.Input<string>;
}

/** Builds a VM for each machine that is not lost, and gives them all as the cluster's nodes. */
export function createFleet(scope: Scope, machines: Machine[], shared: SharedResources): ClusterNodeArgs[] {
  const { azure, cluster, place, parent } = scope;
  const { network, balancer, transferAccountId } = shared;
  const groups = {
    "control-plane": createSecurityGroup(scope, "control-plane"),
    worker: createSecurityGroup(scope, "worker"),
  };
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
    const vm = createMachine(scope, machine, pool, {
      subnetId: network.subnetId,
      securityGroupId: groups[role].id,
      backendPoolId: role === "control-plane" ? balancer.backendPoolId : undefined,
      route: routes.get(name),
    });
    const declared = machineShape(machine, pool);
    keepRecord(`${scope.name}-${name}-built`, { declared, review: reviewMachine }, { parent, dependsOn: vm });
    const host = new AzureHost({ vm, ...place, address, transferAccountId });
    return { name, role, pool: machine.pool, labels: pool.labels, taints: pool.taints, host };
  });
}
