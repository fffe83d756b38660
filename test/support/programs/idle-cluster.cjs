// A real Cluster on hosts that only record their steps, so that a stack gets a history without a lab.
const pulumi = require("@pulumi/pulumi");
const tls = require("@pulumi/tls");
const { Cluster, SshHost } = require("../../../dist/components");
const { refuse } = require("../../../dist/components/plan/problems");

const recorder = {
  async create(inputs) {
    if (inputs.fails) throw new Error("This step fails.");
    return { id: "step", outs: inputs };
  },
};

class IdleHost extends SshHost {
  run(name, { script, undo, settings, files }, opts) {
    return new pulumi.dynamic.Resource(
      recorder,
      name,
      {
        script,
        delete: undo,
        fails: failing?.find((step) => name.endsWith(step)),
        payload: pulumi.secret({ settings, files }),
      },
      opts,
    );
  }
}

const { nodes, hostKey, weakKey, crash, failing, ...settings } = JSON.parse(new pulumi.Config().require("cluster"));
if (crash) {
  console.log("printed by the program");
  refuse([{ key: "bad", message: crash }]);
}

const withHost = ({ address, ...node }) => ({ ...node, host: new IdleHost({ address, hostKey, user: "deploy" }) });
new Cluster("cluster", { ...settings, nodes: nodes.map(withHost) });

if (weakKey) new tls.PrivateKey(weakKey, { algorithm: "ECDSA" });
