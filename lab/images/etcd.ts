import path from "node:path";
import semver from "semver";
import { compiledEtcd } from "../go/programs";
import { run } from "../setup/run";
import { debianParts } from "../systems/debian";
import { etcdVersion } from "../versions";
import { libraries, programs, skeleton } from "./layers";
import { imageRepository } from "./names";
import type { Image } from "./oci";

/** Kubernetes built the earlier images, and left etcdutl out. These are etcd's own. */
const withEtcdutl = "~3.5.24 || >=3.6.5";

/** Saves a build: what sets the image of 3.6.4 apart is the tool that it lacks. */
const standIns: Record<string, string> = { "3.6.4": "3.6.5" };

function toolsOf(version: string): string[] {
  return ["etcd", "etcdctl", ...(semver.satisfies(version, withEtcdutl) ? ["etcdutl"] : [])];
}

async function checkDebiansVersion(parts: string): Promise<void> {
  const [found] = (await run(["chroot", parts, "/usr/bin/etcd", "--version"])).split("\n");
  if (found?.endsWith(` ${etcdVersion}`)) return;
  throw new Error(`Debian's etcd says "${found}". Change etcdVersion in lab/versions.ts from ${etcdVersion} to match.`);
}

/** The etcd that a tag names, with the tools that the official image of that tag has. */
export async function etcdImage(tag: string): Promise<Image> {
  const version = /^(3\.\d+\.\d+)-\d+$/.exec(tag)?.[1];
  if (!version) throw new Error(`"${tag}" is not an etcd image tag such as 3.6.4-0.`);
  const names = toolsOf(version);
  const image = { name: `${imageRepository}/etcd:${tag}`, command: ["etcd"] };
  if (version !== etcdVersion) {
    const built = standIns[version] ?? version;
    return { ...image, layers: [skeleton, programs(await compiledEtcd(built, toolsOf(built)), names)] };
  }
  const parts = await debianParts();
  await checkDebiansVersion(parts);
  return { ...image, layers: [await libraries(parts), programs(path.join(parts, "usr/bin"), names)] };
}
