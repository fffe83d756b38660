// A real Cluster whose settings come from another resource, on hosts that only record their steps.
const pulumi = require("@pulumi/pulumi");
const { Cluster, SshHost } = require("../../../dist/components");

const recorder = { create: async (inputs) => ({ id: "recorded", outs: inputs }) };

class IdleHost extends SshHost {
  run(name, { settings, files }, opts) {
    return new pulumi.dynamic.Resource(recorder, name, { sent: pulumi.secret({ settings, files }) }, opts);
  }
}

const { hostKey, late, ...given } = JSON.parse(new pulumi.Config().require("given"));
const maker = { create: async () => ({ id: "made", outs: { made: given } }) };
const from = late ? new pulumi.dynamic.Resource(maker, "source", { made: undefined }).made : given;
const host = (address) => new IdleHost({ address, hostKey, user: "deploy" });

const cluster = new Cluster("cluster", {
  kubernetesVersion: "1.34.3",
  nodeSubnet: "10.213.0.0/24",
  controlPlaneEndpoint: from.endpoint,
  apiServer: { certSANs: ["plain.example.com", from.name] },
  oidc: { issuerUrl: from.issuer, clientId: "kubernetes" },
  hardening: given.hardening && from.hardening,
  authorizedKeys: { ops: [from.key] },
  nodes: [
    { name: "cp1", role: "control-plane", host: host("10.213.0.251") },
    { name: "w1", host: host("10.213.0.252"), authorizedKeys: from.accounts },
  ],
});
new pulumi.dynamic.Resource(recorder, "workload", {}, { dependsOn: cluster });
exports.kubeconfig = cluster.kubeconfig;
