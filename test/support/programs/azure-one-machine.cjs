// A Pulumi program: one VM, and on it the steps that the config key `steps` lists.
const { ResourceGroup } = require("@pulumi/azure-native/resources");
const pulumi = require("@pulumi/pulumi");
const { AzureHost } = require("../../../dist/components/azure/host");
const { createMachine } = require("../../../dist/components/azure/machine");
const { createNetwork } = require("../../../dist/components/azure/network");
const { machineShape } = require("../../../dist/components/azure/plan/fleet");
const { createSecurityGroup } = require("../../../dist/components/azure/security-groups");
const { createTransferAccount } = require("../../../dist/components/azure/transfer");
const { azureSettingsSchema } = require("../../../dist/components/azure/plan/settings");

const location = "swedencentral";
const group = new ResourceGroup("one", { location });
const scope = {
  name: "one",
  azure: azureSettingsSchema.parse({ location, pools: { single: { count: 1 } } }),
  cluster: { nodeSubnet: "10.213.0.224/28", podSubnet: "10.244.0.0/16", podNetwork: { type: "none" } },
  group,
  first: [],
  place: { resourceGroupName: group.name, location },
};
const machine = { name: "single-1", slot: 0 };
const vm = createMachine(scope, machine, machineShape(machine, scope.azure.pools.single).hardware, {
  subnetId: createNetwork(scope).subnetId,
  securityGroup: createSecurityGroup(scope, "worker"),
});
const host = new AzureHost({
  vm,
  ...scope.place,
  address: "10.213.0.229",
  transferAccountId: createTransferAccount(scope),
});
for (const [name, step] of Object.entries(new pulumi.Config().requireObject("steps"))) {
  host.run(name, { id: name, deadlineSeconds: 30, ...step });
}
exports.access = host.access;
