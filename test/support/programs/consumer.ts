// A user's program on the lab, in the manner of docs/lab.md.
import * as pulumi from "@pulumi/pulumi";
import { Cluster, SshHost, type ClusterNodeArgs } from "bulkhead";
import { labClusterSettings, labSshHost } from "bulkhead-lab";

const nodes = new pulumi.Config().requireObject<Omit<ClusterNodeArgs, "host">[]>("nodes");

const cluster = new Cluster("mine", {
  ...labClusterSettings(),
  kubernetesVersion: "1.34.3",
  nodes: nodes.map((node) => ({ ...node, host: new SshHost(labSshHost(node.name)) })),
});

export const { kubeconfig, inventory } = cluster;
