import * as pulumi from "@pulumi/pulumi";
import { Cluster, SshHost, type ClusterArgs, type SshHostArgs } from "bulkhead";

const config = new pulumi.Config();
const host = (name: string): SshHost =>
  new SshHost({ ...config.requireObject<SshHostArgs>(name), privateKey: config.requireSecret("privateKey") });

const cluster = new Cluster("mine", {
  ...config.requireObject<Partial<ClusterArgs>>("mirrors"),
  kubernetesVersion: "1.34.3",
  nodes: [
    { name: "cp1", role: "control-plane", host: host("cp1") },
    { name: "worker1", host: host("worker1") },
  ],
});

export const { kubeconfig, inventory } = cluster;
