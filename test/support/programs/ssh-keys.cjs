// Someone else's program, which uses AuthorizedKeys and nothing else.
const pulumi = require("@pulumi/pulumi");
const { SshHost } = require("../../../dist/components/hosts/ssh");
const { AuthorizedKeys } = require("../../../dist/components/ssh-keys");

const config = new pulumi.Config();
const { privateKey, ...rest } = config.requireObject("host");
const host = new SshHost({ ...rest, privateKey: privateKey && pulumi.secret(privateKey) });

for (const [name, args] of Object.entries(JSON.parse(config.require("resources")))) {
  new AuthorizedKeys(name, { host, account: name, ...args });
}
