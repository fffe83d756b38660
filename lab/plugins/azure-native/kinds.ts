import { putInterface, putPublicAddress, putRoute, putSubnet } from "./addresses";
import { putDisk, removeDisk } from "./disks";
import { putIdentity, requireRoleRights } from "./identities";
import { putBalancer, putMachine, removeHostOf, removeMachine } from "./machines";
import { addressDrift, balancerDrift, machineDrift } from "./drift";
import { putRunCommand, removeRunCommand } from "./run-commands";
import { putSecurityGroup, putSecurityRule } from "./security-groups";
import { putServiceAddress, putServiceBalancer } from "./service-balancers";
import { requireOpenRegion } from "./subscription";
import type { Properties } from "../framework";
import type { Entry, Kind } from "./store";

export interface Behaviour<K extends Kind = Kind> {
  /** Missing for what only the controllers make. */
  token?: string;
  /** Under the resource group, or under {scope}. Each {input} in it is part of the resource's identity, and the last is its name. */
  path: string;
  /** Outputs that only Azure can know. */
  computed?: string[];
  /** Whether it bears on routes, firewalls or backends. */
  fabric?: boolean;
  /** What Azure has written into its inputs, which a refresh brings into state. */
  drift?(entry: Entry<K>): Properties;
  put?(entry: Entry<K>, old?: Entry<K>): void | Promise<void>;
  remove?(entry: Entry<K>): Promise<void>;
}

const network = "/providers/Microsoft.Network";
const vm = "/providers/Microsoft.Compute/virtualMachines/{vmName}";
const authorization = "{scope}/providers/Microsoft.Authorization";
const account = "/providers/Microsoft.Storage/storageAccounts/{accountName}";

export const kinds: { [K in Kind]: Behaviour<K> } = {
  resourceGroup: { token: "resources:ResourceGroup", path: "", put: requireOpenRegion },
  publicAddress: {
    token: "network:PublicIPAddress",
    path: `${network}/publicIPAddresses/{publicIpAddressName}`,
    computed: ["ipAddress"],
    put: putPublicAddress,
    drift: addressDrift,
  },
  natGateway: { token: "network:NatGateway", path: `${network}/natGateways/{natGatewayName}` },
  routeTable: { token: "network:RouteTable", path: `${network}/routeTables/{routeTableName}` },
  route: {
    token: "network:Route",
    path: `${network}/routeTables/{routeTableName}/routes/{routeName}`,
    fabric: true,
    put: putRoute,
  },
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
    put: putSecurityGroup,
  },
  securityRule: {
    token: "network:SecurityRule",
    path: `${network}/networkSecurityGroups/{networkSecurityGroupName}/securityRules/{securityRuleName}`,
    fabric: true,
    put: putSecurityRule,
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
    drift: balancerDrift,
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
    drift: machineDrift,
    remove: removeMachine,
  },
  runCommand: {
    token: "compute:VirtualMachineRunCommandByVirtualMachine",
    path: `${vm}/runCommands/{runCommandName}`,
    put: putRunCommand,
    remove: removeRunCommand,
  },
  identity: {
    token: "managedidentity:UserAssignedIdentity",
    path: "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{resourceName}",
    computed: ["clientId", "principalId", "tenantId"],
    put: putIdentity,
  },
  roleDefinition: {
    token: "authorization:RoleDefinition",
    path: `${authorization}/roleDefinitions/{roleDefinitionId}`,
    put: requireRoleRights,
  },
  roleAssignment: {
    token: "authorization:RoleAssignment",
    path: `${authorization}/roleAssignments/{roleAssignmentName}`,
    put: requireRoleRights,
  },
  serviceAddress: { path: `${network}/publicIPAddresses/{name}`, put: putServiceAddress },
  serviceBalancer: { path: `${network}/loadBalancers/{name}`, put: putServiceBalancer },
  disk: { path: "/providers/Microsoft.Compute/disks/{name}", put: putDisk, remove: removeDisk },
};
