// Run in a project that has installed Bulkhead. Loads each dynamic provider as the engine would, and prints their number.
const pulumi = require("@pulumi/pulumi");
const { Cluster, SshHost } = require("bulkhead");

let loaded = 0;
function newResource({ name, inputs }) {
  const code = inputs.__provider?.value ?? inputs.__provider;
  if (code) {
    const stored = {};
    new Function("exports", "require", code)(stored, require);
    stored.handler();
    loaded++;
  }
  return { id: name, state: inputs };
}

process.on("exit", () => console.log(loaded));
void pulumi.runtime.setMocks({ newResource, call: () => ({}) }, "mine", "test", true).then(() => {
  const host = new SshHost({ address: "10.213.0.201", hostKey: process.argv[2], user: "deploy" });
  new Cluster("mine", {
    kubernetesVersion: "1.34.3",
    nodeSubnet: "10.213.0.0/24",
    nodes: [{ name: "cp1", role: "control-plane", host }],
  });
});
