// A program in the manner of docs/hosts.md. It passes Cluster neither `repair` nor `restoredFrom`.
const pulumi = require("@pulumi/pulumi");
const { Cluster, SshHost } = require("../../../dist/components");

const config = new pulumi.Config();
const { user, privateKey } = config.requireSecretObject("ssh");
const objects = ["containerd", "dns", "etcd", "ignorePreflightErrors", "kubelet", "kubeProxy", "podNetwork"];

const cluster = new Cluster("cluster", {
  ...Object.fromEntries(objects.map((key) => [key, config.getObject(key)])),
  kubernetesVersion: config.require("kubernetesVersion"),
  nodeSubnet: config.require("nodeSubnet"),
  imageRepository: config.require("imageRepository"),
  encryptionKey: config.getNumber("encryptionKey"),
  nodes: config.requireObject("nodes").map(({ address, hostKey, ...node }) => ({
    ...node,
    host: new SshHost({ address, hostKey, user, privateKey }),
  })),
});

module.exports = { kubeconfig: cluster.kubeconfig, inventory: cluster.inventory };
