// A cluster under a CA that you made. Its key goes to the control planes, so make one for this cluster alone.
import * as pulumi from "@pulumi/pulumi";
import { Cluster, SshHost, type SshHostArgs } from "bulkhead";

const config = new pulumi.Config();

const cluster = new Cluster("audited", {
  kubernetesVersion: "1.34.3",
  protect: true,
  nodeSubnet: "10.0.0.0/24",
  ca: { certPem: config.require("caCert"), keyPem: config.requireSecret("caKey") },
  nodes: [
    { name: "cp1", role: "control-plane", taints: [], host: new SshHost(config.requireObject<SshHostArgs>("host")) },
  ],
});

export const { kubeconfig, inventory } = cluster;
