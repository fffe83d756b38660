import { binding } from "../bindings";
import type { NodeSettings } from "../nodes";
import { startOf, toAddress } from "../ranges";
import type { ClusterSettings } from "../settings";
import { controller, grant, imageIn, type KubernetesObject, object, rule } from "./objects";

const name = "metrics-server";
const namespace = "kube-system";
const account = { kind: "ServiceAccount", namespace, name } as const;
const tlsSecret = "metrics-server-tls";
/** It shows each kubelet what it shows the API. A worker could reuse a token, and cannot reuse a certificate. */
const scraper = { kind: "User", name: "bulkhead:metrics-server" } as const;

function kubeconfig({ serviceSubnet }: ClusterSettings): string {
  const cluster = {
    server: `https://${toAddress(startOf(serviceSubnet) + 1)}`,
    "certificate-authority": "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt",
  };
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    "current-context": name,
    clusters: [{ name, cluster }],
    users: [{ name, user: { "client-certificate": "/tls/client.crt", "client-key": "/tls/client.key" } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
  });
}

function container({ addons, imageRepository }: ClusterSettings): object {
  const probe = (path: string): object => ({ httpGet: { path, port: "https", scheme: "HTTPS" } });
  return {
    image: addons.images.metricsServer ?? imageIn(imageRepository, `registry.k8s.io/${name}`, `${name}:v0.8.1`),
    args: [
      "--kubeconfig=/tls/kubeconfig",
      "--secure-port=10250",
      "--tls-cert-file=/tls/tls.crt",
      "--tls-private-key-file=/tls/tls.key",
      // Each kubelet's certificate is from the cluster's CA, and names this address.
      "--kubelet-preferred-address-types=InternalIP",
      "--metric-resolution=15s",
    ],
    ports: [{ name: "https", containerPort: 10250 }],
    readinessProbe: { ...probe("/readyz"), periodSeconds: 5 },
    livenessProbe: { ...probe("/livez"), failureThreshold: 6 },
    resources: { requests: { cpu: "100m", memory: "200Mi" } },
    volumeMounts: [{ name: "tls", mountPath: "/tls", readOnly: true }],
  };
}

/** In the order of installing. `settle` fills in its certificates. */
export function metricsServer(settings: ClusterSettings, nodes: NodeSettings[]): KubernetesObject[] {
  const aggregated = ["view", "edit", "admin"].map((role) => [
    `rbac.authorization.k8s.io/aggregate-to-${role}`,
    "true",
  ]);
  const volumes = [{ name: "tls", secret: { secretName: tlsSecret } }];
  const service = { selector: { "k8s-app": name }, ports: [{ name: "https", port: 443, targetPort: "https" }] };
  const api = { group: "metrics.k8s.io", version: "v1beta1", groupPriorityMinimum: 100, versionPriority: 100 };
  return [
    ...grant({ name: scraper.name }, scraper, [
      rule("", "nodes/metrics", "get"),
      rule("", "nodes pods", "get list watch"),
    ]),
    binding({ name: "bulkhead:metrics-server:auth-delegator" }, "system:auth-delegator", account),
    binding({ namespace, name: "bulkhead:metrics-server" }, "extension-apiserver-authentication-reader", account),
    object(
      "rbac.authorization.k8s.io/v1",
      "ClusterRole",
      { name: "bulkhead:metrics-reader", labels: Object.fromEntries(aggregated) },
      { rules: [rule("metrics.k8s.io", "nodes pods", "get list watch")] },
    ),
    object("v1", "Secret", { namespace, name: tlsSecret }, { data: { kubeconfig: btoa(kubeconfig(settings)) } }),
    ...controller({ name, container: container(settings), volumes }, nodes),
    object("v1", "Service", { namespace, name }, { spec: service }),
    object(
      "apiregistration.k8s.io/v1",
      "APIService",
      { name: "v1beta1.metrics.k8s.io" },
      { spec: { ...api, service: { namespace, name } } },
    ),
  ];
}
