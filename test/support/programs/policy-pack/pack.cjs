const { PolicyPack } = require("@pulumi/policy");

new PolicyPack("counts", {
  policies: [
    {
      name: "count-limit",
      description: "A count stays within its limit.",
      enforcementLevel: "mandatory",
      configSchema: { properties: { limit: { type: "number", default: 10 } } },
      validateResource({ props, getConfig }, report) {
        if (props.count > getConfig().limit) report(`${props.count} is over ${getConfig().limit}`);
      },
    },
  ],
});
