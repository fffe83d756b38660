import type * as pulumi from "@pulumi/pulumi";
import type { Flag } from "./setting-args";

export interface AddonImagesArgs {
  /** In place of metrics-server's. */
  metricsServer?: string;
  /** In place of local-path-provisioner's. */
  localStorage?: string;
  /** In place of busybox, which makes and deletes the folders. */
  localStorageHelper?: string;
}

export interface AddonsArgs {
  /** Runs metrics-server, for `kubectl top` and autoscalers. */
  metricsServer?: Flag;
  /** Adds a default StorageClass whose volumes are folders on the nodes. */
  localStorage?: Flag;
  /** Whole names of images, such as with a digest. */
  images?: AddonImagesArgs;
  /** Your own objects, as YAML text or maps. A control plane applies them, and deletes those that you take out. */
  manifests?: pulumi.Input<string | Record<string, unknown>>[];
}
