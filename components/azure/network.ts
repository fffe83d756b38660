import * as network from "@pulumi/azure-native/network";
import * as pulumi from "@pulumi/pulumi";
import { machineAddress } from "./plan/fleet";
import type { Machine } from "./plan/ledger";
import { podRangeOf } from "../plan/ranges";
import type { Scope } from "./scope";

export interface Network {
  subnetId: pulumi.Output<string>;
  /** While Azure joins it to the route table, the table takes no route. */
  subnet?: pulumi.Resource;
  routeTable?: { resourceGroupName: pulumi.Input<string>; routeTableName: pulumi.Input<string> };
  /** Where the nodes' traffic to the internet comes from. Unknown on the user's own subnet. */
  egressAddress?: pulumi.Output<string>;
}

export function createPublicAddress(
  { name, place, parent, group, first }: Scope,
  purpose: string,
  zones: string[] = [],
): network.PublicIPAddress {
  return new network.PublicIPAddress(
    `${name}-${purpose}`,
    { ...place, sku: { name: "Standard" }, publicIPAllocationMethod: "Static", ...(zones.length > 0 && { zones }) },
    // Azure writes the gateway that uses the address into it, which a refresh would take for drift.
    { parent, dependsOn: first, deletedWith: group, ignoreChanges: ["natGateway"] },
  );
}

export const addressOf = (address: network.PublicIPAddress): pulumi.Output<string> =>
  address.ipAddress.apply((value) => {
    if (!value) throw new Error("Azure gave a static public IP no address. Run `pulumi refresh`, then `pulumi up`.");
    return value;
  });

function usersNetwork({ id, routeTableId }: { id: string; routeTableId?: string }): Network {
  const [, resourceGroupName, routeTableName] = /resourceGroups\/([^/]+)\/.*\/([^/]+)$/i.exec(routeTableId ?? "") ?? [];
  return {
    subnetId: pulumi.output(id),
    routeTable: resourceGroupName && routeTableName ? { resourceGroupName, routeTableName } : undefined,
  };
}

export function createNetwork(scope: Scope): Network {
  const { name, azure, cluster, place, parent } = scope;
  if (azure.subnet) return usersNetwork(azure.subnet);

  const { resourceGroupName } = place;
  const opts = { parent, deletedWith: scope.group };
  const egress = createPublicAddress(scope, "egress");
  const gateway = new network.NatGateway(
    `${name}-egress`,
    { ...place, sku: { name: "Standard" }, publicIpAddresses: [{ id: egress.id }] },
    opts,
  );
  const table = cluster.podNetwork.type === "routed" ? new network.RouteTable(`${name}-pods`, place, opts) : undefined;
  const virtualNetwork = new network.VirtualNetwork(
    name,
    { ...place, addressSpace: { addressPrefixes: [cluster.nodeSubnet] } },
    opts,
  );
  const subnet = new network.Subnet(
    `${name}-nodes`,
    {
      resourceGroupName,
      virtualNetworkName: virtualNetwork.name,
      subnetName: "nodes",
      addressPrefix: cluster.nodeSubnet,
      defaultOutboundAccess: false,
      natGateway: { id: gateway.id },
      routeTable: table && { id: table.id },
    },
    opts,
  );
  return {
    subnet,
    subnetId: subnet.id,
    routeTable: table && { resourceGroupName, routeTableName: table.name },
    egressAddress: addressOf(egress),
  };
}

/**
 * A resource for each route, by machine name. Pulumi deletes last, so a node's pods stay reachable while it drains.
 * Azure takes one change to a table at a time.
 */
export function createPodRoutes(
  { name, cluster, parent }: Scope,
  { routeTable, subnet }: Network,
  machines: Machine[],
): Map<string, network.Route> {
  const routes = new Map<string, network.Route>();
  if (!routeTable || cluster.podNetwork.type !== "routed") return routes;
  let previous: network.Route | undefined;
  for (const machine of machines) {
    const address = machineAddress(cluster.nodeSubnet, machine);
    previous = new network.Route(
      `${name}-${machine.name}`,
      {
        ...routeTable,
        routeName: `pods-${machine.name}`,
        addressPrefix: podRangeOf(address, cluster),
        nextHopType: "VirtualAppliance",
        nextHopIpAddress: address,
      },
      { parent, dependsOn: previous ?? subnet },
    );
    routes.set(machine.name, previous);
  }
  return routes;
}
