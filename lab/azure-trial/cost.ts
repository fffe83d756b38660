/** Rounded pay-as-you-go list prices, in US dollars an hour. */
const items: [what: string, count: number, each: number][] = [
  ["VMs of size Standard_D2s_v5", 4, 0.11],
  ["premium OS disks of 64 GiB", 4, 0.015],
  ["NAT gateway", 1, 0.045],
  ["standard load balancers", 2, 0.025],
  ["public addresses", 3, 0.005],
];
/** The NAT gateway's charge for packages and images. */
const TRAFFIC = 0.2;

const total = items.reduce((sum, [, count, each]) => sum + count * each, TRAFFIC);

export const costNotice: string = [
  "This builds a cluster in your Azure subscription, and destroys it at the end. It needs the role Owner and 8 vCPUs.",
  ...items.map(([what, count]) => `  ${count} ${what}`),
  "  1 data disk of 1 GiB, and a storage account",
  `Expected cost: about US$${total.toFixed(1)}0 for an hour. That is an estimate from list prices, and yours may differ.`,
].join("\n");
