// The part of each resource's inputs that the stand-in implements. Anything else is refused.
import { z } from "zod";

const { strictObject: object, string, boolean, array, literal } = z;
const reference = object({ id: string() });
const port = z.int().min(1).max(65_535);
const zones = array(z.enum(["1", "2", "3"])).optional();
const standard = object({ name: literal("Standard") });

// The official provider would ask Azure for a missing location, even in a preview.
const located = { location: string(), tags: z.record(string(), string()).optional() };
const grouped = { resourceGroupName: string() };
const placed = { ...located, ...grouped };

export const resourceGroup = object(placed);

export const publicAddress = object({
  ...placed,
  publicIpAddressName: string(),
  sku: standard,
  publicIPAllocationMethod: literal("Static"),
  natGateway: reference.optional(),
  zones,
});

export const natGateway = object({
  ...placed,
  natGatewayName: string(),
  sku: standard,
  publicIpAddresses: array(reference),
});

export const routeTable = object({ ...placed, routeTableName: string() });

export const route = object({
  ...grouped,
  routeTableName: string(),
  routeName: string(),
  addressPrefix: z.cidrv4(),
  nextHopType: literal("VirtualAppliance"),
  nextHopIpAddress: z.ipv4(),
});

export const virtualNetwork = object({
  ...placed,
  virtualNetworkName: string(),
  addressSpace: object({ addressPrefixes: array(z.cidrv4()) }),
  enableDdosProtection: literal(false),
  enableVmProtection: literal(false),
});

export const subnet = object({
  ...grouped,
  virtualNetworkName: string(),
  subnetName: string(),
  addressPrefix: z.cidrv4(),
  defaultOutboundAccess: boolean().optional(),
  natGateway: reference.optional(),
  routeTable: reference.optional(),
  privateEndpointNetworkPolicies: string(),
  privateLinkServiceNetworkPolicies: string(),
});

const rule = {
  priority: z.int().min(100).max(4096),
  direction: literal("Inbound"),
  access: z.enum(["Allow", "Deny"]),
  protocol: z.enum(["Tcp", "Udp", "*"]),
  sourceAddressPrefix: z.enum(["*", "VirtualNetwork", "AzureLoadBalancer", "Internet"]).or(z.cidrv4()).optional(),
  sourceAddressPrefixes: array(z.cidrv4()).min(1).optional(),
  sourcePortRange: literal("*"),
  destinationAddressPrefix: z.cidrv4().or(z.ipv4()).or(literal("*")).optional(),
  destinationAddressPrefixes: array(z.ipv4()).optional(),
  destinationPortRange: string()
    .regex(/^(\*|\d+(-\d+)?)$/)
    .optional(),
  destinationPortRanges: array(string().regex(/^\d+$/)).optional(),
};

export const securityGroup = object({
  ...placed,
  networkSecurityGroupName: string(),
  securityRules: array(object({ name: string(), ...rule })).optional(),
});

export const securityRule = object({
  ...grouped,
  networkSecurityGroupName: string(),
  securityRuleName: string(),
  ...rule,
});

const privateAddress = { subnet: reference, privateIPAllocationMethod: literal("Static"), privateIPAddress: z.ipv4() };

export const networkInterface = object({
  ...placed,
  networkInterfaceName: string(),
  enableIPForwarding: boolean().optional(),
  networkSecurityGroup: reference.optional(),
  ipConfigurations: z.tuple([
    object({ name: string(), ...privateAddress, loadBalancerBackendAddressPools: array(reference).optional() }),
  ]),
});

export const loadBalancer = object({
  ...placed,
  loadBalancerName: string(),
  sku: standard,
  frontendIPConfigurations: z.tuple([
    object({ name: string(), ...object(privateAddress).partial().shape, zones, publicIPAddress: reference.optional() }),
  ]),
  backendAddressPools: z.tuple([
    object({ name: string(), loadBalancerBackendAddresses: array(z.unknown()).optional() }),
  ]),
  probes: z.tuple([
    object({
      name: string(),
      protocol: z.enum(["Https", "Tcp"]),
      port,
      requestPath: string()
        .regex(/^\/\w*$/)
        .optional(),
      intervalInSeconds: z.int().min(5),
      probeThreshold: z.int().min(1),
    }),
  ]),
  loadBalancingRules: z.tuple([
    object({
      name: string(),
      protocol: literal("Tcp"),
      frontendPort: port,
      backendPort: port,
      frontendIPConfiguration: reference,
      backendAddressPool: reference,
      probe: reference,
      enableFloatingIP: literal(false),
      disableOutboundSnat: boolean(),
      idleTimeoutInMinutes: z.int().min(4).max(30),
      enableTcpReset: boolean(),
    }),
  ]),
});

export const storageAccount = object({
  ...placed,
  accountName: string().regex(/^[a-z0-9]{3,24}$/),
  kind: literal("StorageV2"),
  sku: object({ name: literal("Standard_LRS") }),
  enableHttpsTrafficOnly: boolean(),
  minimumTlsVersion: string(),
  allowBlobPublicAccess: literal(false),
  allowSharedKeyAccess: literal(true),
});

export const blobContainer = object({
  ...grouped,
  accountName: string(),
  containerName: string(),
  publicAccess: literal("None"),
});

export const managementPolicy = object({
  ...grouped,
  accountName: string(),
  managementPolicyName: literal("default"),
  policy: object({ rules: array(z.looseObject({})) }),
});

export const virtualMachine = object({
  ...placed,
  vmName: string(),
  zones,
  identity: object({ type: literal("UserAssigned"), userAssignedIdentities: z.tuple([string()]) }).optional(),
  hardwareProfile: object({ vmSize: string() }),
  networkProfile: object({ networkInterfaces: z.tuple([object({ id: string(), primary: boolean() })]) }),
  storageProfile: object({
    imageReference: object({
      publisher: string(),
      offer: string(),
      sku: string(),
      version: string(),
      id: string(),
    }).partial(),
    dataDisks: array(z.looseObject({ lun: z.int(), managedDisk: z.looseObject({ id: string() }) })).optional(),
    osDisk: object({
      createOption: literal("FromImage"),
      deleteOption: literal("Delete"),
      caching: string(),
      diskSizeGB: z.int(),
      managedDisk: object({ storageAccountType: string() }),
    }),
  }),
  securityProfile: object({
    securityType: literal("TrustedLaunch"),
    uefiSettings: object({ secureBootEnabled: boolean(), vTpmEnabled: boolean() }),
    encryptionAtHost: boolean().optional(),
  }),
  diagnosticsProfile: object({ bootDiagnostics: object({ enabled: boolean() }) }),
  osProfile: object({
    computerName: string(),
    adminUsername: string(),
    customData: z.base64().max(87_380).optional(),
    allowExtensionOperations: literal(true),
    linuxConfiguration: object({
      provisionVMAgent: literal(true),
      disablePasswordAuthentication: literal(true),
      ssh: object({
        publicKeys: array(object({ path: string(), keyData: string().regex(/^ssh-(rsa|ed25519) /) })).min(
          1,
          "Authentication using either SSH or by user name and password must be enabled in Linux profile.",
        ),
      }),
    }),
  }),
});

const parameters = array(object({ name: string().regex(/^[A-Za-z_]\w*$/), value: string() })).optional();

export const runCommand = object({
  ...placed,
  vmName: string(),
  runCommandName: string().regex(/^\w+$/),
  source: object({ script: string().max(256 * 1024) }),
  parameters,
  protectedParameters: parameters,
  asyncExecution: literal(false).optional(),
  timeoutInSeconds: z.int().optional(),
  treatFailureAsDeploymentFailure: boolean().optional(),
});

export const identity = object({ ...placed, resourceName: string() });

export const roleDefinition = object({
  scope: string(),
  roleDefinitionId: z.uuid(),
  roleName: string(),
  description: string(),
  assignableScopes: z.tuple([string()]),
  permissions: z.tuple([object({ actions: array(string().regex(/^Microsoft\.[\w/]+$/)) })]),
});

export const roleAssignment = object({
  scope: string(),
  roleAssignmentName: z.uuid(),
  roleDefinitionId: string(),
  principalId: z.uuid(),
  principalType: literal("ServicePrincipal"),
});

// The controllers make the rest, which are kept in the shape that Azure's API has.

const part = <Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<{ id: z.ZodOptional<z.ZodString>; name: z.ZodString; properties: z.ZodObject<Shape> }> =>
  z.looseObject({ id: string().optional(), name: string(), properties: z.looseObject(shape) }) as never;
const link = z.looseObject({ id: string() });

export const serviceAddress = z.looseObject({ location: string(), sku: standard, properties: z.looseObject({}) });

export const serviceBalancer = z.looseObject({
  location: string(),
  sku: z.looseObject({ name: literal("Standard") }),
  properties: z.looseObject({
    frontendIPConfigurations: array(
      part({ publicIPAddress: link.optional(), subnet: link.optional(), privateIPAddress: z.ipv4().optional() }),
    ).default([]),
    backendAddressPools: array(
      z.looseObject({
        id: string().optional(),
        name: string(),
        properties: z
          .looseObject({ loadBalancerBackendAddresses: array(part({ ipAddress: z.ipv4() })).default([]) })
          .prefault({}),
      }),
    ).default([]),
    probes: array(part({ port, requestPath: string().optional() })).default([]),
    loadBalancingRules: array(
      part({ frontendIPConfiguration: link, backendAddressPool: link, probe: link, enableFloatingIP: literal(true) }),
    ).default([]),
  }),
});

export const disk = z.looseObject({
  location: string(),
  zones,
  properties: z.looseObject({
    diskSizeGB: z.int().min(1),
    creationData: z.looseObject({ createOption: literal("Empty") }),
  }),
});
