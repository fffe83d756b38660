// kube-network-policies, which judges the first packet of each connection to or from a pod that a policy selects.
import { binding } from "./bindings";
import { nodeEndpoint } from "./kubeadm";
import type { ClusterSettings } from "./settings";

const name = "bulkhead-network-policy";
const role = "bulkhead:network-policy";
const namespace = "kube-system";
const release = "kube-network-policies:v0.8.0";

/** In a registry of the user's it lies beside the other images, as kubeadm has it for CoreDNS. */
export function policyEngineImage({ networkPolicy, imageRepository = "registry.k8s.io" }: ClusterSettings): string {
  const folder = imageRepository === "registry.k8s.io" ? `${imageRepository}/networking` : imageRepository;
  return networkPolicy.image ?? `${folder}/${release}`;
}

function daemonSet(settings: ClusterSettings): object {
  const [apiHost, apiPort] = nodeEndpoint(settings).split(":");
  const labels = { "k8s-app": name };
  const container = {
    name,
    image: policyEngineImage(settings),
    // Without --fail-open, selected pods get no new connection while it is down.
    command: ["/bin/netpol", "--hostname-override=$(NODE_NAME)", "--metrics-bind-address=127.0.0.1:9080"],
    env: [
      { name: "NODE_NAME", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } },
      // The kubelet's way to the API, so that after a boot policies do not wait for kube-proxy.
      { name: "KUBERNETES_SERVICE_HOST", value: apiHost },
      { name: "KUBERNETES_SERVICE_PORT", value: apiPort },
    ],
    resources: { requests: { cpu: "50m", memory: "50Mi" } },
    securityContext: {
      allowPrivilegeEscalation: false,
      capabilities: { drop: ["ALL"], add: ["NET_ADMIN"] },
      readOnlyRootFilesystem: true,
      seccompProfile: { type: "RuntimeDefault" },
    },
  };
  return {
    apiVersion: "apps/v1",
    kind: "DaemonSet",
    metadata: { namespace, name, labels: { ...labels, "bulkhead/addon": "network-policy" } },
    spec: {
      selector: { matchLabels: labels },
      updateStrategy: { rollingUpdate: { maxUnavailable: "25%" } },
      template: {
        metadata: { labels },
        spec: {
          serviceAccountName: name,
          hostNetwork: true,
          priorityClassName: "system-node-critical",
          tolerations: [{ operator: "Exists" }],
          containers: [container],
        },
      },
    },
  };
}

/** In the order of installing. `settle` knows by the first whether any is left. */
export function policyEngine(settings: ClusterSettings): { apiVersion: string; kind: string; items: object[] } {
  const verbs = ["list", "watch"];
  return {
    apiVersion: "v1",
    kind: "List",
    items: [
      {
        apiVersion: "rbac.authorization.k8s.io/v1",
        kind: "ClusterRole",
        metadata: { name: role },
        rules: [
          { apiGroups: [""], resources: ["namespaces", "pods"], verbs },
          { apiGroups: ["networking.k8s.io"], resources: ["networkpolicies"], verbs },
        ],
      },
      { apiVersion: "v1", kind: "ServiceAccount", metadata: { namespace, name } },
      binding({ name: role }, role, { kind: "ServiceAccount", namespace, name }),
      daemonSet(settings),
    ],
  };
}
