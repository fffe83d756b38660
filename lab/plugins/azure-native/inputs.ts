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

export const securityGroup = object({
  ...placed,
  networkSecurityGroupName: string(),
  securityRules: array(
    object({
      name: string(),
      priority: z.int().min(100).max(4096),
      direction: literal("Inbound"),
      access: z.enum(["Allow", "Deny"]),
      protocol: z.enum(["Tcp", "*"]),
      sourceAddressPrefix: z.enum(["*", "VirtualNetwork", "AzureLoadBalancer"]).optional(),
      sourceAddressPrefixes: array(z.cidrv4()).min(1).optional(),
      sourcePortRange: literal("*"),
      destinationAddressPrefix: z.cidrv4().or(literal("*")),
      destinationPortRange: string().regex(/^(\*|\d+(-\d+)?)$/),
    }),
  ).refine((rules) => new Set(rules.map((rule) => rule.priority)).size === rules.length, "Priorities must differ."),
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
  backendAddressPools: z.tuple([object({ name: string() })]),
  probes: z.tuple([
    object({
      name: string(),
      protocol: literal("Https"),
      port,
      requestPath: string().regex(/^\/\w*$/),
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
  hardwareProfile: object({ vmSize: string() }),
  networkProfile: object({ networkInterfaces: z.tuple([object({ id: string(), primary: boolean() })]) }),
  storageProfile: object({
    imageReference: object({ publisher: string(), offer: string(), sku: string(), version: string() }),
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
