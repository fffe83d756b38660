import execa from "execa";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Place } from "./places";
import type { TrialStack } from "./stack";

const WAIT_MS = 10 * 60_000;
const metadata = { name: "trial", labels: { app: "trial" } };

const claim = {
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata,
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
};

const service = (from: string): object => ({
  apiVersion: "v1",
  kind: "Service",
  metadata,
  spec: {
    type: "LoadBalancer",
    selector: metadata.labels,
    ports: [{ port: 80, targetPort: 8080 }],
    loadBalancerSourceRanges: [`${from}/32`],
  },
});

function pod(image: string, script: string): object {
  const container = {
    name: "main",
    image,
    command: ["sh", "-c", script],
    volumeMounts: [{ name: "data", mountPath: "/data" }],
  };
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: metadata.name } }];
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata,
    spec: { restartPolicy: "Never", containers: [container], volumes },
  };
}

/** One pod writes a text to an Azure disk. Another serves it from there, and it is fetched through a balancer. */
export async function tryBalancerAndDisk({ kubeconfig }: TrialStack, place: Place, signal: AbortSignal): Promise<void> {
  const kubectl = async (args: string[], input?: object): Promise<string> =>
    (await execa(place.kubectl, ["--kubeconfig", kubeconfig, ...args], { input: JSON.stringify(input) })).stdout;
  const apply = (...items: object[]): Promise<string> =>
    kubectl(["apply", "-f", "-"], { apiVersion: "v1", kind: "List", items });
  const field = (kind: string, path: string): Promise<string> =>
    kubectl(["get", kind, metadata.name, "-o", `jsonpath={${path}}`]);

  async function until(what: string, ask: () => Promise<string | boolean>): Promise<string> {
    for (const deadline = Date.now() + WAIT_MS; Date.now() < deadline; await sleep(3000, undefined, { signal })) {
      const answer = await ask().catch(() => false);
      if (!answer) continue;
      console.log(`ok: ${what}`);
      return String(answer);
    }
    throw new Error(
      `It is not so that ${what}. The cluster's events:\n${await kubectl(["get", "events", "--all-namespaces"])}`,
    );
  }

  const text = randomUUID();
  await apply(claim, service(place.from), pod(place.busybox, `echo ${text} >/data/index.html`));
  await until("a pod has written to a disk", async () => (await field("pod", ".status.phase")) === "Succeeded");
  await kubectl(["delete", "pod", metadata.name]);
  await apply(pod(place.busybox, "httpd -f -p 8080 -h /data"));
  const address = await until("the Service has an address", () =>
    field("service", ".status.loadBalancer.ingress[0].ip"),
  );
  await until(`${address} serves what was written`, async () => (await place.visit(address)).trim() === text);
}
