import YAML from "yaml";
import { JOIN, base64, cloudConfig, kubernetes, lines, resource, tls } from "./support/fixtures";
import { type Fixture, describeRule, judge, unknown } from "./support/judge";

const google = (props: object) => resource("gcp:compute/instance:Instance", props);
const hetzner = (props: object) => resource("hcloud:index/server:Server", props);
const aws = (props: object) => resource("aws:ec2/instance:Instance", props);

const MACHINES: Record<string, (script: string) => Fixture> = {
  "an EC2 instance": (script) => aws({ userDataBase64: base64(script) }),
  "a launch template": (script) => resource("aws:ec2/launchTemplate:LaunchTemplate", { userData: base64(script) }),
  "a native launch template": (script) =>
    resource("aws-native:ec2:LaunchTemplate", { launchTemplateData: { userData: base64(script) } }),
  "a Google instance": (script) => google({ metadataStartupScript: script }),
  "a Google template": (script) =>
    resource("gcp:compute/instanceTemplate:InstanceTemplate", { metadata: { "startup-script": script } }),
  "a native Google instance": (value) =>
    resource("google-native:compute/v1:Instance", { metadata: { items: [{ key: "startup-script", value }] } }),
  "a Hetzner server": (script) => hetzner({ sshKeys: ["ops"], userData: cloudConfig({ runcmd: [script] }) }),
};

const CONTROLLER = YAML.stringify({
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "ClusterRole",
  metadata: { name: "kubeadm-control-plane" },
  rules: [{ apiGroups: [""], resources: ["secrets"], verbs: ["create", "patch"] }],
});
const FAILURES = {
  "node-certificate-subject": "openssl req -new -key k -subj /CN=kubelet/O=system:masters",
  "join-credentials-removed": JOIN,
  "rbac-owner-rights": `kubectl apply -f - <<EOF\n${CONTROLLER}EOF`,
  "ssh-no-password-login": "echo 'PasswordAuthentication yes' >>/etc/ssh/sshd_config",
  "no-always-allow": "echo KUBELET_EXTRA_ARGS=--authorization-mode=AlwaysAllow >/etc/default/kubelet",
};

describe.each(Object.entries(MACHINES))("%s", (_, machine) => {
  test.each(Object.entries(FAILURES))("is blocked by %s", async (rule, line) => {
    expect(await judge(machine(lines("#!/bin/sh", line)))).toContainEqual(
      expect.objectContaining({ rule, level: "mandatory" }),
    );
  });
});

const JOINS = lines("#!/bin/sh", JOIN);
const nodeGroup = (props: object, sources?: Fixture["sources"]) =>
  resource("aws:eks/nodeGroup:NodeGroup", props, "nodes", sources);

describeRule("ssh-keys-removable", {
  passes: {
    "a machine that is no node": aws({ keyName: "ops", userData: "#!/bin/sh\nnginx" }),
    "a node with no key": aws({ userData: JOINS }),
    "project keys that are blocked": google({
      metadata: { "startup-script": JOINS, "ssh-keys": "", "block-project-ssh-keys": "TRUE" },
    }),
  },
  fails: {
    "an EC2 key pair": [aws({ keyName: "ops", userData: JOINS }), "only by replacing"],
    "Hetzner's keys": [hetzner({ sshKeys: ["ops"], userData: JOINS }), "only by replacing"],
    "an EKS node group's key": [nodeGroup({ remoteAccess: { ec2SshKey: "ops" } }), "only by replacing"],
    "an empty list on Google Cloud": [
      google({ metadata: { "startup-script": JOINS, "ssh-keys": "" } }),
      "project's SSH keys",
    ],
  },
});

describeRule("ssh-no-password-login", {
  passes: {
    "a Hetzner server whose key is not known yet": hetzner({ sshKeys: unknown }),
    "a Hetzner server that turns passwords off": hetzner({ userData: cloudConfig({ ssh_pwauth: false }) }),
  },
  failsIfNewIsEnforced: { "a Hetzner server with no key": [hetzner({ sshKeys: [] }), "gives root a password"] },
});

describeRule("ssh-not-open-to-world", {
  passes: {
    "a node group with sources": nodeGroup({ remoteAccess: { ec2SshKey: "ops", sourceSecurityGroupIds: unknown } }),
  },
  failsIfNewIsEnforced: {
    "a node group without": [nodeGroup({ remoteAccess: { ec2SshKey: "ops" } }), "(remoteAccess)"],
  },
});

describeRule("script-visible", {
  fails: {
    "a startup script in a bucket": [google({ metadata: { "startup-script-url": "gs://b/join.sh" } }), "download"],
  },
});

describeRule("node-identity-unique", {
  failsIfNewIsEnforced: {
    "a node's key for a whole project": [
      [
        tls("PrivateKey", { algorithm: "ED25519" }, "key"),
        tls("CertRequest", { subject: { commonName: "system:node:a", organization: "system:nodes" } }, "request", {
          privateKeyPem: ["key"],
        }),
        resource("gcp:compute/projectMetadata:ProjectMetadata", { metadata: { "startup-script": unknown } }, "all", {
          metadata: ["key"],
        }),
      ],
      "every machine",
    ],
  },
});

const aks = (props: object) => resource("azure-native:containerservice:ManagedCluster", props);
const classicAks = (props: object) => resource("azure:containerservice/kubernetesCluster:KubernetesCluster", props);
const gke = (props: object) => resource("gcp:container/cluster:Cluster", props);
const nativeGke = (props: object) => resource("google-native:container/v1:Cluster", props);
const eks = (props: object) => resource("aws:eks/cluster:Cluster", props);
const awsAuth = (mapRoles: unknown) =>
  kubernetes({
    kind: "ConfigMap",
    metadata: { name: "aws-auth" },
    data: { mapRoles: mapRoles === unknown ? unknown : YAML.stringify(mapRoles) },
  });
const NODES = {
  rolearn: "arn:nodes",
  username: "system:node:{{EC2PrivateDNSName}}",
  groups: ["system:bootstrappers", "system:nodes"],
};
const ADMIN = { rolearn: "arn:admins", username: "ops", groups: ["system:masters"] };
const POLICY = {
  policyArn: "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy",
  accessScope: { type: "cluster" },
};
const adminPolicy = (principalArn: string, sources?: Fixture["sources"]) =>
  resource("aws:eks/accessPolicyAssociation:AccessPolicyAssociation", { ...POLICY, principalArn }, "admin", sources);

describeRule("managed-node-identity", {
  passes: {
    "GKE's defaults": gke({}),
    "the usual aws-auth": awsAuth([NODES, ADMIN]),
    "another role as administrator": [nodeGroup({ nodeRoleArn: "arn:nodes" }), adminPolicy("arn:admins")],
  },
  fails: {
    "no Shielded Nodes": [gke({ enableShieldedNodes: false }), "Shielded"],
    "no Shielded Nodes, natively": [nativeGke({ shieldedNodes: { enabled: false } }), "Shielded"],
    "nodes in system:masters": [awsAuth([{ ...NODES, groups: ["system:masters"] }]), "puts nodes in system:masters"],
    "one name for all nodes": [awsAuth([{ ...NODES, username: "system:node:worker" }]), "one name"],
    "the nodes' role mapped twice": [awsAuth([NODES, { ...ADMIN, rolearn: "arn:nodes" }]), "nodes' IAM role"],
    "the nodes' role as administrator": [
      [nodeGroup({ nodeRoleArn: "arn:nodes" }), adminPolicy("arn:nodes")],
      "nodes' IAM role",
    ],
    "the same at a first preview": [
      [
        resource("aws:iam/role:Role", {}, "role"),
        nodeGroup({ nodeRoleArn: unknown }, { nodeRoleArn: ["role"] }),
        adminPolicy(unknown, { principalArn: ["role"] }),
      ],
      "nodes' IAM role",
    ],
    "an unknown aws-auth": [awsAuth(unknown), "Cannot verify aws-auth"],
  },
});

describeRule("managed-no-standing-admin", {
  passes: {
    "AKS without local accounts": [aks({ disableLocalAccounts: true }), classicAks({ localAccountDisabled: true })],
    "a setting that is not known yet": [aks({ disableLocalAccounts: unknown }), eks({ accessConfig: unknown })],
    "EKS with access entries": eks({ accessConfig: { authenticationMode: "API" } }),
    "GKE's defaults": gke({}),
  },
  fails: {
    "AKS's defaults": [aks({}), "local accounts"],
    "classic AKS's defaults": [classicAks({}), "local accounts"],
    "EKS's defaults": [eks({}), "whoever creates"],
    "an administrator in aws-auth": [awsAuth([ADMIN]), '"ops" in system:masters'],
    "GKE's client certificate": [
      gke({ masterAuth: { clientCertificateConfig: { issueClientCertificate: true } } }),
      "certificate",
    ],
    "GKE's password": [nativeGke({ masterAuth: { username: "admin" } }), "password"],
  },
});

describeRule("managed-rbac-only", {
  passes: { defaults: [aks({}), classicAks({}), gke({}), nativeGke({})] },
  fails: {
    AKS: [aks({ enableRBAC: false }), "without RBAC"],
    "classic AKS": [classicAks({ roleBasedAccessControlEnabled: false }), "without RBAC"],
    GKE: [gke({ enableLegacyAbac: true }), "ABAC"],
    "native GKE": [nativeGke({ legacyAbac: { enabled: true } }), "ABAC"],
  },
});

describeRule("no-kubelet-read-only-port", {
  fails: { GKE: [gke({ nodeConfig: { kubeletConfig: { insecureKubeletReadonlyPortEnabled: "TRUE" } } }), "10255"] },
});
