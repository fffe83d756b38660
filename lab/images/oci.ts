import { randomUUID } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { sha256OfFile } from "../setup/download";
import { architecture } from "../setup/machine";
import { run } from "../setup/run";
import { type Tree, writeTree } from "../setup/tree";

export interface Image {
  /** With its registry and tag. */
  name: string;
  command: string[];
  /** Bottom first. Images that name the same files share that layer. */
  layers: Tree[];
}

export interface Descriptor {
  mediaType: string;
  digest: string;
  size: number;
  annotations?: Record<string, string>;
}

export const nameAnnotation = "io.containerd.image.name";

export function blobPath(layout: string, digest: string): string {
  return path.join(layout, "blobs", ...digest.split(":"));
}

async function addBlob(layout: string, type: string, write: (file: string) => Promise<unknown>): Promise<Descriptor> {
  const file = path.join(layout, randomUUID());
  await write(file);
  const digest = `sha256:${await sha256OfFile(file)}`;
  const { size } = await fs.stat(file);
  await fs.rename(file, blobPath(layout, digest));
  return { mediaType: `application/vnd.oci.image.${type}`, digest, size };
}

function addLayer(layout: string, files: Tree): Promise<Descriptor> {
  return addBlob(layout, "layer.v1.tar", async (file) => {
    const root = `${file}.root`;
    await writeTree(root, files);
    // Equal files give an equal digest, so that releases share the layers that they have in common.
    await run(["tar", "--create", "--sort=name", "--mtime=@0", "--numeric-owner", "--file", file, "-C", root, "."]);
    await fs.rm(root, { recursive: true });
  });
}

async function addManifest(layout: string, { name, command }: Image, layers: Descriptor[]): Promise<Descriptor> {
  const addJson = (type: string, value: object): Promise<Descriptor> =>
    addBlob(layout, `${type}.v1+json`, (file) => fs.writeFile(file, JSON.stringify(value)));
  const config = await addJson("config", {
    architecture,
    os: "linux",
    config: { Env: ["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin"], Entrypoint: command },
    rootfs: { type: "layers", diff_ids: layers.map((layer) => layer.digest) },
  });
  const mediaType = "application/vnd.oci.image.manifest.v1+json";
  const manifest = await addJson("manifest", { schemaVersion: 2, mediaType, config, layers });
  return { ...manifest, annotations: { [nameAnnotation]: name } };
}

/** Writes images as an OCI image layout, with uncompressed layers. */
export async function writeLayout(layout: string, images: Image[]): Promise<void> {
  await fs.mkdir(path.join(layout, "blobs/sha256"), { recursive: true });
  const distinct = new Map(images.flatMap((image) => image.layers).map((files) => [JSON.stringify(files), files]));
  const layers = new Map([...distinct].map(([key, files]) => [key, addLayer(layout, files)]));
  await Promise.all(layers.values());
  const manifests = await Promise.all(
    images.map(async (image) =>
      addManifest(layout, image, await Promise.all(image.layers.map((files) => layers.get(JSON.stringify(files))!))),
    ),
  );
  await fs.writeFile(path.join(layout, "oci-layout"), JSON.stringify({ imageLayoutVersion: "1.0.0" }));
  await fs.writeFile(path.join(layout, "index.json"), JSON.stringify({ schemaVersion: 2, manifests }));
}

export async function readManifests(layout: string): Promise<Descriptor[]> {
  const index = JSON.parse(await fs.readFile(path.join(layout, "index.json"), "utf8")) as { manifests: Descriptor[] };
  return index.manifests;
}
