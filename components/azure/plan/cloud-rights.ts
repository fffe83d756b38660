// What the control planes' identity may do in Azure. It can run no command on a VM and read no storage key.

const actions = (type: string, verbs: string): string[] => verbs.split(" ").map((verb) => `Microsoft.${type}/${verb}`);

export const groupActions: string[] = [
  // Attaching a disk is a write to the VM.
  ...actions("Compute/virtualMachines", "read write"),
  ...actions("Compute/disks", "read write delete"),
  ...actions("Network/loadBalancers", "read write delete"),
  ...actions("Network/loadBalancers/backendAddressPools", "read write"),
  ...actions("Network/publicIPAddresses", "read write delete join/action"),
  ...actions("Network/networkSecurityGroups", "read write"),
  ...actions("Network/privateLinkServices", "read"),
];

/** On the virtual network, in which backends and internal frontends lie. */
export const networkActions: string[] = actions(
  "Network/virtualNetworks",
  "joinLoadBalancer/action subnets/read subnets/join/action",
);
