// What `settle` installs in the cluster besides DNS and kube-proxy.
import { z } from "zod";
import { flag, image } from "../fields";
import type { NodeSettings } from "../nodes";
import type { ClusterSettings } from "../settings";
import { localStorage } from "./local-storage";
import { manifestsSchema, objectsIn } from "./manifests";
import { metricsServer } from "./metrics-server";
import { type KubernetesObject, referenceTo } from "./objects";

export const addonsSchema = z.strictObject({
  metricsServer: flag.default(false).describe("Runs metrics-server, for `kubectl top` and autoscalers."),
  localStorage: flag.default(false).describe("Adds a default StorageClass whose volumes are folders on the nodes."),
  images: z
    .strictObject({
      metricsServer: image.optional().describe("Overrides the image of metrics-server."),
      localStorage: image.optional().describe("Overrides the image of local-path-provisioner."),
      localStorageHelper: image.optional().describe("Overrides busybox, which makes and deletes the folders."),
    })
    .prefault({}),
  manifests: manifestsSchema.describe("Your own objects, as YAML text or maps. A control plane applies them."),
});

const addon = (objects: KubernetesObject[], text: string): object => ({ references: objects.map(referenceTo), text });
const builtIn = (items: KubernetesObject[]): object =>
  addon(items, JSON.stringify({ apiVersion: "v1", kind: "List", items }));

/** What `settle` is sent on each control plane. An add-on that is off has no file. */
export function addonFiles(settings: ClusterSettings, nodes: NodeSettings[]): Record<string, string> {
  const { addons } = settings;
  const own = addons.manifests.flatMap(objectsIn);
  const wanted = {
    "metrics-server": addons.metricsServer && builtIn(metricsServer(settings, nodes)),
    "local-storage": addons.localStorage && builtIn(localStorage(settings, nodes)),
    // As typed, since no other parser reads `0644`, `on` and dates quite as kubectl does.
    manifests: own.length > 0 && addon(own, addons.manifests.map((text) => `---\n${text}`).join("")),
  };
  return Object.fromEntries(
    Object.entries(wanted).flatMap(([name, parts]) => (parts ? [[`addon-${name}.json`, JSON.stringify(parts)]] : [])),
  );
}
