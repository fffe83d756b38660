// Cilium in place of the routed network.
import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { Cluster, SshHost, type SshHostArgs } from "bulkhead";

const config = new pulumi.Config();
const host = (name: string): SshHost => new SshHost(config.requireObject<SshHostArgs>(name));

const cluster = new Cluster("segmented", {
  kubernetesVersion: "1.34.3",
  protect: true,
  podNetwork: { type: "none" },
  nodes: [
    { name: "cp1", role: "control-plane", host: host("cp1") },
    { name: "worker1", host: host("worker1") },
  ],
});

new kubernetes.helm.v3.Release(
  "cilium",
  { chart: config.require("ciliumChart"), namespace: "kube-system", values: { ipam: { mode: "kubernetes" } } },
  // It goes with the cluster, so `destroy` need not wait for an API server.
  { provider: cluster.provider, retainOnDelete: true },
);

export const { kubeconfig, inventory } = cluster;
