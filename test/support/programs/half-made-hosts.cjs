// A library program with a host that exists, one whose key a preview does not know, and one that is lost.
const pulumi = require("@pulumi/pulumi");
const tls = require("@pulumi/tls");
const { Cluster, SshHost } = require("../../../dist/components");

const config = new pulumi.Config();
const known = { hostKey: config.require("hostKey"), privateKey: config.requireSecret("privateKey") };
const unmade = { ...known, hostKey: new tls.PrivateKey("host", { algorithm: "ED25519" }).publicKeyOpenssh };

new Cluster("mine", {
  kubernetesVersion: config.require("kubernetesVersion"),
  nodeSubnet: "10.213.0.0/24",
  nodes: [
    { name: "cp1", role: "control-plane", host: new SshHost({ ...known, address: "10.213.0.251" }) },
    { name: "unmade", host: new SshHost({ ...unmade, address: "10.213.0.252" }) },
    { name: "gone", lost: true, host: new SshHost({ ...known, address: "10.213.0.253" }) },
  ],
});
