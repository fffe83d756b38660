// A dynamic resource that refuses to count down, and the config as the program sees it.
const pulumi = require("@pulumi/pulumi");

const config = new pulumi.Config();
if (config.getBoolean("throw")) throw new Error("the program gave up");

const provider = {
  check: async (olds, news) => ({
    inputs: news,
    failures: news.count < olds.count ? [{ property: "count", reason: `cannot go back from ${olds.count}` }] : [],
  }),
  create: async (inputs) => ({ id: "counter", outs: inputs }),
};
new pulumi.dynamic.Resource(provider, "counter", { count: config.requireNumber("count") });

exports.seen = config.getSecretObject("nested");
