// The floor: what Pulumi spends on any policy pack.
const { PolicyPack } = require("@pulumi/policy");

new PolicyPack("empty", { policies: [{ name: "nothing", description: "Does nothing.", validateResource() {} }] });
