// A Pulumi program: one VM, and on it the steps that the config key `steps` lists.
const { ResourceGroup } = require("@pulumi/azure-native/resources");
const pulumi = require("@pulumi/pulumi");
const { AzureHost } = require("../../../dist/components/azure/host");
const { createMachine } = require("../../../dist/components/azure/machine");
const { createNetwork, createSecurityGroup } = require("../../../dist/components/azure/network");
const { createTransferAccount } = require("../../../dist/components/azure/transfer");
const { azureSettingsSchema } = require("../../../dist/components/azure/plan/settings");

const location = "westeurope";
const group = new ResourceGroup("one", { location });
const scope = {
  name: "one",
  azure: azureSettingsSchema.parse({ location, pools: { single: { count: 1 } } }),
  cluster: { nodeSubnet: "10.213.0.224/28", podSubnet: "10.244.0.0/16", podNetwork: { type: "none" } },
  place: { resourceGroupName: group.name, location },
};
const vm = createMachine(scope, { name: "single-1", slot: 0 }, scope.azure.pools.single, {
  subnetId: createNetwork(scope).subnetId,
  securityGroupId: createSecurityGroup(scope, "worker").id,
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
