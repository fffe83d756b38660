import Ajv from "ajv-draft-04";
import fs from "node:fs";
import path from "node:path";

/** A checkout of the folder `schemas` of Azure/azure-resource-manager-schemas. */
export const armSchemasDir = process.env.BULKHEAD_ARM_SCHEMAS;

const files = {
  compute: "2024-11-01/Microsoft.Compute.json",
  network: "2024-05-01/Microsoft.Network.NRP.json",
  resources: "2024-03-01/Microsoft.Resources.json",
  storage: "2024-01-01/Microsoft.Storage.json",
};

/** By Pulumi's type: the schema's definition, and the inputs that go into the URL and not into the body. */
const definitions: Record<string, string[]> = {
  ResourceGroup: ["resourceGroups"],
  PublicIPAddress: ["publicIPAddresses", "publicIpAddressName"],
  NatGateway: ["natGateways", "natGatewayName"],
  RouteTable: ["routeTables", "routeTableName"],
  Route: ["routeTables_routes", "routeTableName", "routeName"],
  VirtualNetwork: ["virtualNetworks", "virtualNetworkName"],
  Subnet: ["virtualNetworks_subnets", "virtualNetworkName", "subnetName"],
  NetworkSecurityGroup: ["networkSecurityGroups", "networkSecurityGroupName"],
  SecurityRule: ["networkSecurityGroups_securityRules", "networkSecurityGroupName", "securityRuleName"],
  NetworkInterface: ["networkInterfaces", "networkInterfaceName"],
  LoadBalancer: ["loadBalancers", "loadBalancerName"],
  StorageAccount: ["storageAccounts", "accountName"],
  BlobContainer: ["storageAccounts_blobServices_containers", "accountName", "containerName"],
  ManagementPolicy: ["storageAccounts_managementPolicies", "accountName", "managementPolicyName"],
  VirtualMachine: ["virtualMachines", "vmName"],
  VirtualMachineRunCommandByVirtualMachine: ["virtualMachines_runCommands", "vmName", "runCommandName"],
};

/** The inputs that Pulumi's SDK spells differently from Azure. */
const renamed = { enableHttpsTrafficOnly: "supportsHttpsTrafficOnly" };

const documents = new Map<string, any>();
const ajv = new Ajv({ strict: false, allErrors: true, validateFormats: false, unicodeRegExp: false });

function documentOf(module: string) {
  if (!documents.has(module))
    documents.set(module, JSON.parse(fs.readFileSync(path.join(armSchemasDir!, files[module]), "utf8")));
  return documents.get(module);
}

/** Follows references, and drops the alternative of a template expression, which only a template may use. */
function resolve(document: any, schema: any) {
  const [only, ...others] = schema.oneOf?.filter((choice) => !choice.$ref?.endsWith("/expression")) ?? [];
  if (only && others.length === 0) return resolve(document, only);
  return schema.$ref ? resolve(document, document.definitions[schema.$ref.split("/").at(-1)]) : schema;
}

/** Puts back the `properties` levels that Pulumi flattens, and checks each level. Azure's schemas allow unknown keys; this does not. */
function problemsOf(document: any, given: any, value: any, at: string): string[] {
  const { properties: members, items, additionalProperties, ...own } = resolve(document, given);
  // The schema calls its own list of sizes deprecated, and it lacks the newer ones.
  if (at.endsWith(".vmSize")) delete own.enum;
  // Pulumi takes a list of ids, and Azure a map with them as its keys.
  if (at.endsWith(".userAssignedIdentities")) value = Object.fromEntries(value.map((id) => [id, {}]));
  const shaped = members && !Array.isArray(value) && typeof value === "object" ? nest(members, value) : value;
  const problems = ajv.validate(own, shaped) ? [] : ajv.errors!.map(({ message }) => `${at} ${message}`);
  if (typeof shaped !== "object") return problems;
  const inner = Object.entries(shaped).flatMap(([key, item]) => {
    const schema = items ?? members?.[key] ?? additionalProperties;
    return schema ? problemsOf(document, schema, item, `${at}.${key}`) : [`${at}.${key} is unknown`];
  });
  return [...problems, ...inner];
}

function nest(members: object, value: object) {
  const entries = Object.entries(value).map(([key, item]) => [renamed[key] ?? key, item]);
  const inner = "properties" in members ? entries.filter(([key]) => !(key in members)) : [];
  const outer = entries.filter((entry) => !inner.includes(entry));
  return { ...(inner.length > 0 && { properties: Object.fromEntries(inner) }), ...Object.fromEntries(outer) };
}

/** What Microsoft's schema finds wrong with a resource's inputs. */
export function armProblems(token: string, inputs: object): string[] {
  const [, module = "", type = ""] = token.split(":");
  const [name = "", ...inUrl] = definitions[type]!;
  const document = documentOf(module);
  const { required, ...schema } =
    document.subscription_resourceDefinitions?.[name] ?? document.resourceDefinitions[name];
  const body = Object.entries(JSON.parse(JSON.stringify(inputs))).filter(
    ([key]) => !["resourceGroupName", ...inUrl].includes(key),
  );
  // The provider supplies these.
  const needed = required.filter((key) => !["name", "type", "apiVersion", "properties"].includes(key));
  return problemsOf(
    document,
    { ...schema, required: needed.length > 0 ? needed : undefined },
    Object.fromEntries(body),
    type,
  );
}
