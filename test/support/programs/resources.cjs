// Registers the resources that the config lists. "${name.output}" refers to an earlier one, "${name}" to the resource.
const pulumi = require("@pulumi/pulumi");

const made = {};

function resolve(value) {
  const [, name, output] = /^\$\{([\w-]+)(?:\.(\w+))?\}$/.exec(typeof value === "string" ? value : "") ?? [];
  if (name) return output ? made[name][output] : made[name];
  if (Array.isArray(value)) return value.map(resolve);
  if (typeof value !== "object" || value === null) return value;
  if ("$secret" in value) return pulumi.secret(resolve(value.$secret));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, resolve(item)]));
}

for (const [name, { type, args, options }] of new pulumi.Config().requireObject("resources")) {
  const [sdk, ...members] = type.split(".");
  const Resource = members.reduce((module, member) => module[member], require(`@pulumi/${sdk}`));
  made[name] = new Resource(name, resolve(args), resolve(options));
}
