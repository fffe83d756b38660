import type { FleetRequest, Machine, MachineShape } from "./ledger";
import { type AzurePool, type AzureSettings, defaultImage } from "./settings";
import type { Hardware } from "./turns";
import { declareProtection } from "../../plan/protection";
import { sizeOf, startOf, toAddress } from "../../plan/ranges";
import type { ClusterSettings } from "../../plan/settings";

export type SubnetSettings = ClusterSettings & { nodeSubnet: string };

/** Azure keeps a subnet's first four addresses and its last. The fifth is the load balancer's. */
const BALANCER_PLACE = 4;
const FIRST_MACHINE_PLACE = 5;

export const balancerAddress = (nodeSubnet: string): string => toAddress(startOf(nodeSubnet) + BALANCER_PLACE);

export const machineAddress = (nodeSubnet: string, { slot }: Machine): string =>
  toAddress(startOf(nodeSubnet) + FIRST_MACHINE_PLACE + slot);

/** The cluster's settings with what Azure calls for. */
export function settingsOnAzure(settings: SubnetSettings, azure: AzureSettings): SubnetSettings {
  const { podNetwork, authorizedKeys } = settings;
  const blockedAddresses = [...azure.metadataAddresses, ...podNetwork.blockedAddresses];
  return {
    ...settings,
    podNetwork: { ...podNetwork, hostRoutes: false, blockedAddresses },
    // Azure's tools put keys on these two accounts. As managed lists they are emptied, and `verify` watches them.
    authorizedKeys: { root: [], [azure.adminUsername]: [], ...authorizedKeys },
  };
}

function hardwareOf({ size, image, diskGb, diskType, encryptionAtHost }: AzurePool): Hardware {
  return { size, image, diskGb: String(diskGb), diskType, encryptionAtHost: String(encryptionAtHost) };
}

export function fleetRequest(azure: AzureSettings, cluster: SubnetSettings): FleetRequest {
  const slots = sizeOf(cluster.nodeSubnet) - FIRST_MACHINE_PLACE - 1;
  return {
    fixed: {
      "azure.location": azure.location,
      "azure.resourceGroupName": azure.resourceGroupName ?? "",
      "azure.adminUsername": azure.adminUsername,
      "azure.subnet.id": azure.subnet?.id ?? "",
      "azure.subnet.routeTableId": azure.subnet?.routeTableId ?? "",
      "azure.api.public": String(azure.api.public),
      "azure.api.zones": azure.api.zones.join(", "),
      // The cluster refuses these too, but only after the network would have changed.
      nodeSubnet: cluster.nodeSubnet,
      podSubnet: cluster.podSubnet,
      nodeCidrMaskSize: String(cluster.nodeCidrMaskSize),
      "podNetwork.type": cluster.podNetwork.type,
    },
    pools: Object.entries(azure.pools)
      .map(([name, pool]) => ({
        name,
        role: pool.role,
        count: pool.count,
        zones: pool.zones,
        hardware: hardwareOf(pool),
      }))
      .sort((a, b) => a.role.localeCompare(b.role, "en") || a.name.localeCompare(b.name, "en")),
    replace: azure.replace,
    lost: azure.lost,
    slots,
    sparedSlots: azure.cloudProvider ? Math.floor(slots / 4) : 0,
    ...declareProtection(cluster),
    restoredFrom: cluster.restoredFrom ?? "",
    keyCounts: Object.fromEntries(
      Object.entries(cluster.authorizedKeys).map(([account, keys]) => [account, keys.length]),
    ),
  };
}

export function machineShape(machine: Machine, pool: AzurePool): MachineShape {
  return { machine, zones: pool.zones, hardware: machine.hardware ?? hardwareOf(pool), defaultImage };
}
