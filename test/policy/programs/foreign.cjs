// A program that has never heard of Bulkhead. Config says which of its parts to declare.
const command = require("@pulumi/command");
const pulumi = require("@pulumi/pulumi");
const tls = require("@pulumi/tls");

const key = (name) => new tls.PrivateKey(name, { algorithm: "ECDSA", ecdsaCurve: "P256" });
const request = (name, { privateKeyPem }, commonName, organization) =>
  new tls.CertRequest(name, { privateKeyPem, subject: { commonName, organization } });

const parts = {
  // The key is unknown at preview, and the subject is known.
  masters: () => request("kubelet", key("kubelet"), "kubelet", "system:masters"),
  sharedKey() {
    const shared = key("nodes");
    for (const node of ["w1", "w2"]) request(node, shared, `system:node:${node}`, "system:nodes");
  },
  join: () =>
    new command.remote.Command("join", {
      connection: { host: "127.0.0.1" },
      stdin: key("secret").privateKeyPem,
      create: pulumi.secret("kubeadm join cp:6443 --token k7x2qm.w9d4hz1rb6tj3vfy"),
    }),
  k3s: () =>
    new pulumi.ComponentResource("shop:index:Machine", "k3s", {
      userData: "k3s server --write-kubeconfig-mode 644 --kube-apiserver-arg anonymous-auth=true",
    }),
  // A component of a chart's type stands in for one, whose provider needs Helm's files.
  chart() {
    const parent = new pulumi.ComponentResource("kubernetes:helm.sh/v3:Chart", "backup");
    const role = { kind: "ClusterRole", rules: [{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }] };
    new pulumi.ComponentResource("shop:index:Object", "restorer", role, { parent });
  },
  awkward() {
    let deep = {};
    for (let level = 0; level < 300; level++) deep = { deep };
    new pulumi.ComponentResource("shop:index:Thing", "empty-asset", { file: new pulumi.asset.StringAsset("") });
    new pulumi.ComponentResource("shop:index:Thing", "deep", deep);
  },
};

for (const part of new pulumi.Config().requireObject("parts")) parts[part]();
