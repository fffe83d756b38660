import { testImage } from "../../lab";
import { eventually } from "./cluster";

const serve =
  "trap 'exit 0' TERM; mkdir /tmp/www; hostname | tee /tmp/www/index.html; httpd -f -p 8080 -h /tmp/www & wait";

/** A pod that prints its name and serves it on port 8080. */
export const podSpec = (extra = {}) => ({
  containers: [{ name: "main", image: testImage, imagePullPolicy: "IfNotPresent", command: ["sh", "-c", serve] }],
  terminationGracePeriodSeconds: 10,
  ...extra,
});

export const pod = (name, nodeName, extra = {}) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name, labels: { app: name } },
  spec: podSpec({ nodeName, ...extra }),
});

export const service = (name) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name },
  spec: { selector: { app: name }, ports: [{ port: 80, targetPort: 8080 }] },
});

export const secret = (name, value = "value") => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name },
  stringData: { value },
});

export const mounting = (secretName) => ({ volumes: [{ name: "secret", secret: { secretName } }] });

export function deployment(name, replicas, extra = {}) {
  const spec = podSpec(extra);
  Object.assign(spec.containers[0], {
    readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 },
    lifecycle: { preStop: { sleep: { seconds: 6 } } },
  });
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name },
    spec: {
      replicas,
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec },
    },
  };
}

export const budget = (name, minAvailable) => ({
  apiVersion: "policy/v1",
  kind: "PodDisruptionBudget",
  metadata: { name: `${name}-budget` },
  spec: { minAvailable, selector: { matchLabels: { app: name } } },
});

/** Starts a pod and a Service, both named after the node. */
export async function serveOn(cluster, node, extra = {}) {
  await eventually(() => cluster.apply(pod(node, cluster.name(node), extra), service(node)));
}

/** A pod on one node fetches the Service of another by its DNS name. */
export async function expectReach(cluster, from, to) {
  const url = `http://${to}.default.svc.cluster.local`;
  await eventually(async () => expect(await cluster.kubectl("exec", from, "--", "wget", "-qO-", "-T3", url)).toBe(to));
}

export async function secretValue(cluster, name) {
  return Buffer.from((await cluster.get("secret", name)).data.value, "base64").toString();
}

export const claim = (name) => ({
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata: { name },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "10Mi" } } },
});

/** Mounts a claim at /data. */
export const withVolume = (spec, claimName) => ({
  ...spec,
  containers: [{ ...spec.containers[0], volumeMounts: [{ name: "data", mountPath: "/data" }] }],
  volumes: [{ name: "data", persistentVolumeClaim: { claimName } }],
});
