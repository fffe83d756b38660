// Bulkhead's own program, changed as the environment asks.
const pulumi = require("@pulumi/pulumi");
const { SshHost } = require("../../../dist/components");

// Lets an update make every key and certificate without reaching a host.
if (process.env.WITHOUT_STEPS) SshHost.prototype.run = (name) => new pulumi.ComponentResource("test:index:Step", name);

// A JSON object: for each node's name, patterns to cut out of its join step.
const cuts = JSON.parse(process.env.CUTS ?? "{}");

function cut(script, patterns) {
  return patterns.reduce((text, pattern) => {
    const shorter = text.replace(new RegExp(pattern), "");
    if (shorter === text) throw new Error(`The join step has nothing like ${pattern}.`);
    return shorter;
  }, script);
}

pulumi.runtime.registerStackTransformation(({ name, props, opts }) => {
  const node = Object.keys(cuts).find((candidate) => name.endsWith(`-${candidate}-node`));
  if (!node || !props.create) return undefined;
  return { opts, props: { ...props, create: pulumi.output(props.create).apply((script) => cut(script, cuts[node])) } };
});

module.exports = require("../../../dist/stacks");
