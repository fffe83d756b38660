import { z } from "zod";
import { accountSchema } from "../../plan/authorized-keys";
import { cidr, dnsName, flag, image, integer, oneOf, text } from "../../plan/fields";
import { labelsSchema, taintsSchema } from "../../plan/labels";
import { overlap, prefixOf } from "../../plan/ranges";
import { clusterSettingsSchema } from "../../plan/settings";

export const API_PORT = 6443;
/** The blob container through which the `bulkhead` command moves files. */
export const TRANSFER_CONTAINER = "transfer";

/** The host's address also serves DNS, so only the two ports that hand out protected settings are closed. */
const metadataAddresses = ["169.254.169.254", "168.63.129.16:80", "168.63.129.16:32526"];

const reservedAccounts =
  /^(a|actuser|adm|admin[12]?|administrator|aspnet|backup|console|david|guest|john|owner|root|server|sql|support(_388945a0)?|sys|test[1-3]?|user[1-5]?)$/;

const distinct = <T>(values: T[]): T[] => [...new Set(values)].sort();
const addressOrRange = text.transform((value) => (value.includes("/") ? value : `${value}/32`)).pipe(cidr);
/** Azure refuses a rule whose ranges overlap, and two ranges overlap only if one lies within the other. */
const outermost = (all: string[]): string[] =>
  all.filter((range) => !all.some((other) => prefixOf(other) < prefixOf(range) && overlap(range, other)));
const ranges = z.array(addressOrRange).transform((given) => outermost(distinct(given)));
const zones = z.array(integer(1, 3).transform(String)).transform(distinct);

const location = text
  .transform((name) => name.replace(/\s/g, "").toLowerCase())
  .pipe(z.string().regex(/^[a-z][a-z0-9]+$/, "Give a region, such as swedencentral."));

export const sizePattern = /^Standard_([A-Z]+)(\d+)(-\d+)?([a-z]*)(_\w+)?$/i;

const size = text.pipe(z.string().regex(sizePattern, "Give a VM size, such as Standard_D2s_v5.")).transform((name) => {
  const [, family = "", cores, limit = "", features = "", version = ""] = sizePattern.exec(name) ?? [];
  return `Standard_${family.toUpperCase()}${cores}${limit}${features.toLowerCase()}${version.replace(/_V(?=\d$)/, "_v")}`;
});

const networkResourceId = (path: string, what: string): z.ZodType<string> =>
  text.refine(
    (id) =>
      new RegExp(`^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft\\.Network/${path}$`, "i").test(id),
    `Give the ${what}'s whole id, which begins with /subscriptions/.`,
  );

export const defaultImage = "canonical:ubuntu-24_04-lts:server:latest";

/** Azure ignores the case of both forms, so a change of case must replace no machine. */
const machineImage = text
  .transform((name) => name.toLowerCase().replace(/\s*:\s*/g, ":"))
  .refine(
    (name) =>
      /^([\w.-]+:){3}[\w.-]+$|^\/subscriptions\/[^/]+\/resourcegroups\/[^/]+\/providers\/microsoft\.compute\/galleries\/\S+$/.test(
        name,
      ),
    "Give PUBLISHER:OFFER:SKU:VERSION, as `az vm image list` prints it, or the whole id of an image in your Compute Gallery.",
  );

const poolName = dnsName.pipe(
  z
    .string()
    .max(50, "Use at most 50 characters.")
    .regex(/^[^.]+$/, "A pool names its VMs, so it cannot hold a dot."),
);

const poolSchema = z.strictObject({
  role: oneOf(["control-plane", "worker"]).default("worker").describe("Fixed while the pool has machines."),
  count: integer(0, 400).describe("How many machines. The newest go first."),
  size: size.default("Standard_D2s_v5").describe("An x64 size that supports Trusted Launch."),
  image: machineImage
    .default(defaultImage)
    .describe(
      "PUBLISHER:OFFER:SKU:VERSION or a gallery image's id. A new one, size or disk replaces the machines in turn.",
    ),
  zones: zones.default([]).describe("Availability zones to spread new machines over."),
  diskGb: integer(30, 4095).default(64).describe("The size of the OS disk."),
  diskType: oneOf(["Premium_LRS", "Premium_ZRS", "StandardSSD_LRS", "StandardSSD_ZRS", "Standard_LRS"])
    .default("Premium_LRS")
    .describe("The kind of the OS disk."),
  encryptionAtHost: flag.default(false).describe("Needs the subscription feature EncryptionAtHost."),
  labels: labelsSchema.default({}).describe("Node labels."),
  taints: taintsSchema.optional().describe("`key`, `value`, `effect`. `[]` lets control planes run workloads."),
});

export const azureSettingsSchema = z.strictObject({
  location: location.describe("The region. Fixed for life."),
  resourceGroupName: text
    .pipe(
      z.string().regex(/^[\w().-]{0,89}[\w()-]$/, "Use up to 90 letters, digits, hyphens, underscores or inner dots."),
    )
    .optional()
    .describe("The name of the group to create, if not a generated one. Fixed for life."),
  tags: z
    .record(
      z.string().regex(/^[^<>%&\\?/]{1,128}$/, "Use up to 128 characters, none of < > % & \\ ? /"),
      text.pipe(z.string().max(256)),
    )
    .default({})
    .describe("Put on every resource that takes tags. With `cloudProvider`, a VM keeps those that it has."),
  adminUsername: text
    .pipe(accountSchema)
    .refine((name) => !reservedAccounts.test(name), "Azure reserves this name. Choose another.")
    .default("azureuser")
    .describe("The account that Azure creates, with sudo and no key. Fixed for life."),
  subnet: z
    .strictObject({
      id: networkResourceId("virtualNetworks/[^/]+/subnets/[^/]+", "subnet").describe("Its range is `nodeSubnet`."),
      routeTableId: networkResourceId("routeTables/[^/]+", "route table")
        .optional()
        .describe("The table attached to it, which gets a route for each node."),
    })
    .optional()
    .describe("Your own subnet, empty and with a way out. Fixed for life."),
  api: z
    .strictObject({
      public: flag.default(false).describe("Gives the load balancer a public address. Fixed for life."),
      allowedRanges: ranges.optional().describe("Who may reach the API. A private one admits the virtual network."),
      zones: zones.default([]).describe("The zones of the load balancer's address. Fixed for life."),
    })
    .prefault({}),
  sshRanges: ranges.default([]).describe("Who may reach port 22."),
  nodePortRanges: ranges.default([]).describe("Who may reach the workers' ports 30000 to 32767."),
  metadataAddresses: clusterSettingsSchema.shape.podNetwork
    .unwrap()
    .shape.blockedAddresses.unwrap()
    .default(metadataAddresses)
    .describe("Closed to pods, besides `podNetwork.blockedAddresses`."),
  cloudProvider: flag
    .default(false)
    .describe("Gives Services load balancers and claims disks. It assigns a role, which takes more than Contributor."),
  images: z
    .strictObject({
      cloudController: image.optional().describe("Overrides the image of Azure's cloud controller manager."),
      diskDriver: image.optional().describe("Overrides the image of the Azure disk driver."),
      provisioner: image.optional().describe("Overrides the image of csi-provisioner."),
      attacher: image.optional().describe("Overrides the image of csi-attacher."),
      resizer: image.optional().describe("Overrides the image of csi-resizer."),
      registrar: image.optional().describe("Overrides the image of csi-node-driver-registrar."),
    })
    .prefault({}),
  pools: z.record(poolName, poolSchema).describe("Machines by pool. They are named POOL-1, POOL-2 and so on."),
  replace: z.array(dnsName).default([]).describe("Machines to drain and delete. Their pools get new ones."),
  lost: z.array(dnsName).default([]).describe("The same for dead or breached machines, which are not contacted."),
});

export type AzureSettings = z.output<typeof azureSettingsSchema>;
export type AzureSettingsInput = z.input<typeof azureSettingsSchema>;
export type AzurePool = z.output<typeof poolSchema>;
