// Cilium in place of the routed network and of kube-proxy. A control plane installs it, so the API may be private.
//
//   helm template cilium cilium/cilium --version VERSION --namespace kube-system -f cilium-values.yaml > cilium.yaml
import fs from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { Cluster, SshHost, type SshHostArgs } from "bulkhead";

const config = new pulumi.Config();
const host = (name: string): SshHost => new SshHost(config.requireObject<SshHostArgs>(name));

const cluster = new Cluster("cilium", {
  kubernetesVersion: "1.34.3",
  protect: true,
  podNetwork: { type: "none", kubeProxy: false },
  addons: { manifests: [fs.readFileSync("cilium.yaml", "utf8")] },
  nodes: [
    { name: "cp1", role: "control-plane", host: host("cp1") },
    { name: "worker1", host: host("worker1") },
  ],
});

export const { kubeconfig, inventory } = cluster;
