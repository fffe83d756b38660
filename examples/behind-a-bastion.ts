// Hosts that the machine running Pulumi reaches only through a jump host. The SSH agent holds the key.
import * as pulumi from "@pulumi/pulumi";
import { Cluster, SshHost } from "bulkhead";

const config = new pulumi.Config();
const hostKeys = config.requireObject<Record<string, string>>("hostKeys");
const bastion = { host: "jump.example.com", user: "deploy", hostKey: config.require("bastionHostKey") };
const host = (address: string): SshHost =>
  new SshHost({ address, user: "deploy", hostKey: hostKeys[address]!, bastion });

const cluster = new Cluster("production", {
  kubernetesVersion: "1.34.3",
  nodeSubnet: "10.0.0.0/24",
  // `pulumi destroy` is refused until an `up` with false.
  protect: true,
  // For the kubeconfig, with `ssh -D 1080 jump.example.com` running. Building the cluster does not need it.
  proxyUrl: "socks5://127.0.0.1:1080",
  nodes: [
    { name: "cp1", role: "control-plane", host: host("10.0.0.11") },
    { name: "worker1", host: host("10.0.0.21") },
  ],
});

export const { kubeconfig, inventory } = cluster;
