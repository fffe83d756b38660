import fs from "node:fs/promises";
import path from "node:path";
import { imageRepository } from "../images/names";
import { blobPath, nameAnnotation, readManifests } from "../images/oci";
import type { Served } from "./server";

/** Every URL path of a pull-only OCI registry that holds the images of these layouts. */
export async function registryRoutes(layouts: string[]): Promise<Map<string, Served>> {
  const routes = new Map<string, Served>([["/v2/", { file: "/dev/null" }]]);
  for (const layout of layouts) {
    const blobs = (await fs.readdir(path.join(layout, "blobs/sha256"))).map((hash) => `sha256:${hash}`);
    for (const { annotations, digest, mediaType } of await readManifests(layout)) {
      const [name, tag] = annotations![nameAnnotation]!.slice(imageRepository.length + 1).split(":");
      const manifest = {
        file: blobPath(layout, digest),
        headers: { "Content-Type": mediaType, "Docker-Content-Digest": digest },
      };
      routes.set(`/v2/${name}/manifests/${tag}`, manifest);
      routes.set(`/v2/${name}/manifests/${digest}`, manifest);
      for (const blob of blobs) routes.set(`/v2/${name}/blobs/${blob}`, { file: blobPath(layout, blob) });
    }
  }
  return routes;
}
