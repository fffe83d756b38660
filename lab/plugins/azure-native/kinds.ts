import { putInterface, putPublicAddress, putSubnet } from "./addresses";
import { putBalancer, putMachine, removeHostOf } from "./machines";
import { putRunCommand, removeRunCommand } from "./run-commands";
import type { Entry, Kind } from "./store";

export interface Behaviour<K extends Kind = Kind> {
  token: string;
  /** Under the resource group. Each {input} in it is part of the resource's identity, and the last is its name. */
  path: string;
  /** Outputs that only Azure can know. */
  computed?: string[];
  /** Whether it bears on routes, firewalls or backends. */
  fabric?: boolean;
  put?(entry: Entry<K>, old?: Entry<K>): void | Promise<void>;
  remove?(entry: Entry<K>): Promise<void>;
}

const network = "/providers/Microsoft.Network";
const vm = "/providers/Microsoft.Compute/virtualMachines/{vmName}";
const account = "/providers/Microsoft.Storage/storageAccounts/{accountName}";

export const kinds: { [K in Kind]: Behaviour<K> } = {
  resourceGroup: { token: "resources:ResourceGroup", path: "" },
  publicAddress: {
    token: "network:PublicIPAddress",
    path: `${network}/publicIPAddresses/{publicIpAddressName}`,
    computed: ["ipAddress"],
    put: putPublicAddress,
  },
  natGateway: { token: "network:NatGateway", path: `${network}/natGateways/{natGatewayName}` },
  routeTable: { token: "network:RouteTable", path: `${network}/routeTables/{routeTableName}` },
  route: { token: "network:Route", path: `${network}/routeTables/{routeTableName}/routes/{routeName}`, fabric: true },
  virtualNetwork: { token: "network:VirtualNetwork", path: `${network}/virtualNetworks/{virtualNetworkName}` },
  subnet: {
    token: "network:Subnet",
    path: `${network}/virtualNetworks/{virtualNetworkName}/subnets/{subnetName}`,
    fabric: true,
    put: putSubnet,
  },
  securityGroup: {
    token: "network:NetworkSecurityGroup",
    path: `${network}/networkSecurityGroups/{networkSecurityGroupName}`,
    fabric: true,
  },
  networkInterface: {
    token: "network:NetworkInterface",
    path: `${network}/networkInterfaces/{networkInterfaceName}`,
    fabric: true,
    put: putInterface,
  },
  loadBalancer: {
    token: "network:LoadBalancer",
    path: `${network}/loadBalancers/{loadBalancerName}`,
    fabric: true,
    put: putBalancer,
    remove: removeHostOf,
  },
  storageAccount: { token: "storage:StorageAccount", path: account },
  blobContainer: { token: "storage:BlobContainer", path: `${account}/blobServices/default/containers/{containerName}` },
  managementPolicy: { token: "storage:ManagementPolicy", path: `${account}/managementPolicies/{managementPolicyName}` },
  virtualMachine: {
    token: "compute:VirtualMachine",
    path: vm,
    computed: ["vmId"],
    fabric: true,
    put: putMachine,
    remove: removeHostOf,
  },
  runCommand: {
    token: "compute:VirtualMachineRunCommandByVirtualMachine",
    path: `${vm}/runCommands/{runCommandName}`,
    put: putRunCommand,
    remove: removeRunCommand,
  },
};
