// A pack of ordinary CrossGuard policies. It is served by the SDK or by servePack, so that the two can be compared.
const { PolicyPack, Secret, validateResourceOfType, validateStackResourcesOfType } = require("@pulumi/policy");
const pulumi = require("@pulumi/pulumi");
const { PrivateKey } = require("@pulumi/tls");
const { servePack } = require("../../../policy/dist");

const policies = [
  {
    name: "arguments",
    severity: "high",
    tags: ["test"],
    configSchema: { properties: { limit: { type: "number" } }, required: ["limit"] },
    async validateResource({ name, urn, props, opts, provider, stackTags, getConfig }, report) {
      const file = props.file instanceof pulumi.asset.StringAsset;
      const seen = [name, urn, props.password, file, opts.protect, provider?.props.region, [...stackTags], getConfig()];
      report(JSON.stringify(seen));
    },
  },
  {
    name: "typed",
    enforcementLevel: "mandatory",
    validateResource: [validateResourceOfType(PrivateKey, (key, _, report) => report(key.algorithm))],
  },
  {
    name: "throws",
    validateResource({ name }) {
      if (name === "fatal") throw new Error("A bug in a policy");
    },
  },
  {
    name: "rotates",
    enforcementLevel: "remediate",
    remediateResource({ props }) {
      props.password += "-rotated";
      props.nested.list.push(new Secret("added"));
      return props;
    },
  },
  {
    name: "labels",
    enforcementLevel: "remediate",
    remediateResource: ({ props }) => Object.assign(props, { length: props.password.length }),
    validateResource: (_, report) => report(""),
  },
  {
    name: "graph",
    validateStack: validateStackResourcesOfType(PrivateKey, (_, { resources }, report) => {
      for (const { urn, parent, dependencies, propertyDependencies } of resources)
        report([parent, ...dependencies, ...propertyDependencies.algorithm].map(({ name }) => name).join(), urn);
    }),
  },
].map((policy) => ({ description: `About ${policy.name}.`, ...policy }));

const config = { arguments: { enforcementLevel: "mandatory", limit: 1 }, graph: "disabled" };

if (process.argv[2] === "sdk") new PolicyPack("ours", { policies }, config);
else servePack({ name: "ours", rules: [], policies, config });
