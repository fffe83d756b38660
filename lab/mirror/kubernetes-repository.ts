import fs from "node:fs/promises";
import path from "node:path";
import semver from "semver";
import { kubernetesPackages } from "../packages";
import { cached } from "../setup/cache";
import { runContained } from "../setup/run";
import { type Tree, writeTree } from "../setup/tree";
import type { Served } from "./server";

export interface KubernetesRepository {
  keyFingerprint: string;
  routes: Map<string, Served>;
}

const minorOf = (version: string): string => `${semver.major(version)}.${semver.minor(version)}`;

async function packageLinks(version: string): Promise<Tree> {
  const folder = await kubernetesPackages(version);
  const repository = `/v${minorOf(version)}/deb`;
  const names = await fs.readdir(folder);
  return Object.fromEntries(names.map((name) => [`${repository}/${name}`, { link: path.join(folder, name) }]));
}

/** One signed flat repository for each minor version, under `prefix`, laid out as the Kubernetes project's are. */
export async function kubernetesRepository(
  prefix: string,
  versions: string[],
  expiredKeyFor: string[] = [],
): Promise<KubernetesRepository> {
  const links: Tree = Object.assign({}, ...(await Promise.all(versions.toSorted().map(packageLinks))));
  const unserved = expiredKeyFor.find((minor) => !versions.map(minorOf).includes(minor));
  if (unserved !== undefined) {
    throw new Error(`expiredKeyFor names "${unserved}", but the mirror serves ${versions.map(minorOf).join(", ")}.`);
  }
  const script = "mirror/sign-repositories.sh";
  const built = await cached({
    name: "repository",
    activity: `signing the apt repository of Kubernetes ${versions.join(", ")}`,
    inputs: links,
    files: [script],
    async build(directory) {
      await writeTree(directory, links);
      await runContained(script, [directory]);
    },
  });
  const names = await fs.readdir(built, { recursive: true });
  const files = [
    ...names.filter((name) => name.includes("/deb/")),
    // Last, so that they take the place of their namesakes.
    ...names.filter((name) => expiredKeyFor.some((minor) => name.startsWith(`v${minor}/expired/`))),
  ];
  return {
    keyFingerprint: (await fs.readFile(path.join(built, "fingerprint"), "utf8")).trim(),
    routes: new Map(
      files.map((name) => [`${prefix}/${name.replace("/expired/", "/deb/")}`, { file: path.join(built, name) }]),
    ),
  };
}
