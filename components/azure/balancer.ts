import * as network from "@pulumi/azure-native/network";
import * as pulumi from "@pulumi/pulumi";
import { balancerAddress } from "./plan/fleet";
import { apiProbe } from "./plan/probe";
import { API_PORT } from "./plan/settings";
import { addressOf, createPublicAddress, type Network } from "./network";
import type { Scope } from "./scope";

export interface Balancer {
  address: pulumi.Input<string>;
  backendPoolId: pulumi.Output<string>;
}

/**
 * Serves people and Pulumi. Nodes balance over the control planes by themselves, because an internal balancer drops a
 * connection that it maps back to the machine it came from.
 */
export function createBalancer(scope: Scope, { subnetId }: Network, apiServer: object): Balancer {
  const { name, azure, cluster, place, parent, first } = scope;
  const { zones } = azure.api;
  const publicAddress = azure.api.public ? createPublicAddress(scope, "api", zones) : undefined;
  const privateAddress = balancerAddress(cluster.nodeSubnet);
  const frontend = publicAddress
    ? { publicIPAddress: { id: publicAddress.id } }
    : {
        subnet: { id: subnetId },
        privateIPAllocationMethod: "Static",
        privateIPAddress: privateAddress,
        ...(zones.length > 0 && { zones }),
      };
  const balancer = new network.LoadBalancer(
    `${name}-api`,
    {
      ...place,
      sku: { name: "Standard" },
      frontendIPConfigurations: [{ name: "api", ...frontend }],
      backendAddressPools: [{ name: "control-planes" }],
      probes: pulumi.output([apiServer]).apply(([given]) => [apiProbe(given)]),
      loadBalancingRules: [
        {
          name: "api",
          protocol: "Tcp",
          frontendPort: API_PORT,
          backendPort: API_PORT,
          frontendIPConfiguration: { id: "$self/frontendIPConfigurations/api" },
          backendAddressPool: { id: "$self/backendAddressPools/control-planes" },
          probe: { id: "$self/probes/ready" },
          enableFloatingIP: false,
          disableOutboundSnat: true,
          // A watch can be quiet for long, and its client should hear when the balancer gives up on it.
          idleTimeoutInMinutes: 30,
          enableTcpReset: true,
        },
      ],
    },
    // Azure lists each interface that joins a pool in that pool, which a refresh would take for drift.
    { parent, dependsOn: first, deletedWith: scope.group, ignoreChanges: ["backendAddressPools"] },
  );
  return {
    address: publicAddress ? addressOf(publicAddress) : privateAddress,
    backendPoolId: pulumi.interpolate`${balancer.id}/backendAddressPools/control-planes`,
  };
}
