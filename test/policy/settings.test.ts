import YAML from "yaml";
import { cloudConfig, configMap, instance, kubernetes, remote, resource } from "./support/fixtures";
import { describeRule, unknown } from "./support/judge";

const kubelet = (config: object) => configMap(YAML.stringify({ kind: "KubeletConfiguration", ...config }));
const apiServer = (extraArgs: unknown) =>
  configMap(YAML.stringify({ kind: "ClusterConfiguration", apiServer: { extraArgs } }));
const staticPod = (...flags: unknown[]) =>
  kubernetes({
    kind: "Pod",
    spec: {
      containers: [{ image: "k8s/kube-apiserver:v1", command: ["kube-apiserver", "--etcd-servers=a", ...flags] }],
    },
  });
const file = (path: string, content: string) => instance(cloudConfig({ write_files: [{ path, content }] }));
const bareKubelet = remote("kubelet --kubeconfig /k");

describeRule("no-anonymous-access", {
  passes: {
    "a config that leaves it out": kubelet({}),
    "a kubelet with a config file": remote("kubelet --kubeconfig /k --config /c"),
    "a kubelet whose other flags are elsewhere": remote("kubelet --kubeconfig /k $KUBELET_ARGS"),
    "another program's config": configMap("authentication: { anonymous: { enabled: true } }"),
    "kubelet --version": remote("kubelet --version"),
    "another program's flag": remote("grafana --anonymous-auth=true"),
    "health paths only": configMap(
      "kind: AuthenticationConfiguration\nanonymous: { enabled: true, conditions: [{ path: /livez }] }",
    ),
  },
  fails: {
    "a KubeletConfiguration": [kubelet({ authentication: { anonymous: { enabled: true } } }), "kubelet accepts"],
    "one with a broken line": [
      configMap("kind: KubeletConfiguration\nauthentication:\n  anonymous:\n    enabled: True\nport: {{ .Port }\n"),
      "kubelet accepts",
    ],
    "a JSON patch": [
      configMap(
        "kind: KubeletConfiguration\npatch: |\n  - { op: add, path: /authentication/anonymous/enabled, value: true }\n  # anonymous: on",
      ),
      "kubelet accepts",
    ],
    "one that is indented as a whole": [
      configMap("\n    kind: KubeletConfiguration\n    authentication:\n      anonymous: { enabled: true }\n  "),
      "kubelet accepts",
    ],
    "an exported variable": [remote("export KUBELET_EXTRA_ARGS=--anonymous-auth=true; start"), "kubelet accepts"],
    "a bare flag": [remote("kubelet --config /c --anonymous-auth"), "kubelet accepts"],
    "the default of a kubelet without config": [bareKubelet, "by default"],
    "/etc/default/kubelet": [
      remote("echo 'KUBELET_EXTRA_ARGS=\"--anonymous-auth=true\"' | sudo tee /etc/default/kubelet"),
      "kubelet accepts",
    ],
    "a drop-in": [
      file(
        "/etc/systemd/system/kubelet.service.d/a.conf",
        '[Service]\nEnvironment="KUBELET_ARGS=--anonymous-auth=true"',
      ),
      "kubelet accepts",
    ],
    "the API server, beside an unknown flag": [staticPod(unknown, "--anonymous-auth=true"), "API server accepts"],
  },
});

describeRule("no-always-allow", {
  passes: {
    Webhook: kubelet({ authorization: { mode: "Webhook" } }),
    "a comment": configMap("kind: KubeletConfiguration\n# mode: AlwaysAllow"),
  },
  fails: {
    "a KubeletConfiguration": [kubelet({ authorization: { mode: "AlwaysAllow" } }), "kubelet authorizes"],
    "a unit's command": [
      file(
        "/etc/systemd/system/kubelet.service",
        "[Service]\nExecStart=/bin/kubelet \\\n --authorization-mode AlwaysAllow",
      ),
      "kubelet authorizes",
    ],
    "an edit with sed": [
      remote("sed -i 's/mode: Webhook/mode: AlwaysAllow/' /var/lib/kubelet/config.yaml"),
      "kubelet authorizes",
    ],
    "the end of the API server's list": [
      apiServer({ "authorization-mode": "Node,RBAC,AlwaysAllow" }),
      "API server authorizes",
    ],
    "the API server's default": [staticPod(), "the default"],
  },
});

describeRule("no-kubelet-read-only-port", {
  passes: { zero: kubelet({ readOnlyPort: 0 }), "a placeholder": kubelet({ readOnlyPort: "${PORT}" }) },
  fails: {
    "a KubeletConfiguration": [kubelet({ readOnlyPort: 10255 }), "10255"],
    "v1beta4's list": [
      configMap("nodeRegistration:\n  kubeletExtraArgs:\n  - { name: read-only-port, value: '9000' }"),
      "9000",
    ],
    "the EKS bootstrap script": [
      instance("#!/bin/sh\n/etc/eks/bootstrap.sh c --kubelet-extra-args '--read-only-port=10255'"),
      "10255",
    ],
    GKE: [
      resource("gcp:container/nodePool:NodePool", {
        nodeConfig: { kubeletConfig: { insecureKubeletReadonlyPortEnabled: "TRUE" } },
      }),
      "10255",
    ],
    "the default of a kubelet without config": [bareKubelet, "by default"],
  },
});

describeRule("node-authorizer-on", {
  passes: {
    "kubeadm's default": apiServer({ profiling: "false" }),
    "a repeated flag": apiServer(["Node", "RBAC"].map((value) => ({ name: "authorization-mode", value }))),
    "a config file": staticPod("--authorization-config=/c"),
  },
  fails: {
    "RBAC alone": [apiServer({ "authorization-mode": "RBAC" }), "no Node authorizer"],
    "an AuthorizationConfiguration": [
      configMap("kind: AuthorizationConfiguration\nauthorizers: [{ type: RBAC }]"),
      "no Node authorizer",
    ],
  },
});

describeRule("node-restriction-on", {
  passes: {
    "kubeadm's default": apiServer({ profiling: "false" }),
    "a list with it": staticPod("--enable-admission-plugins=A,NodeRestriction"),
  },
  fails: {
    "a list that replaces kubeadm's": [
      apiServer({ "enable-admission-plugins": "AlwaysPullImages" }),
      "without NodeRestriction",
    ],
    "disabling it": [
      apiServer([{ name: "disable-admission-plugins", value: "NodeRestriction" }]),
      "without NodeRestriction",
    ],
    "a command line without it": [staticPod("--authorization-mode=Node,RBAC"), "without NodeRestriction"],
  },
});
