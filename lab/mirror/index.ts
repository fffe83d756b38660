import path from "node:path";
import { etcdLayout, imageLayout } from "../images";
import { imageRepository } from "../images/names";
import { ensureBridge, labNetwork } from "../network";
import { cacheDir } from "../paths";
import { prepareMachine } from "../setup/machine";
import type { Flavour } from "../versions";
import { debianArchive, debianUpstream } from "./debian-archive";
import { kubernetesRepository } from "./kubernetes-repository";
import { registryRoutes } from "./registry";
import { serveFiles } from "./server";

export interface MirrorOptions extends Flavour {
  /** Minor versions, such as "1.32", that are past their end of life and so still offer the key's expired copy. */
  expiredKeyFor?: string[];
  /** Further etcd images to serve, such as "3.6.4-0". They are compiled, which needs Go. */
  etcdTags?: string[];
}

export interface Mirror {
  /** The cluster options that point hosts at this mirror. */
  settings: {
    packages: { repository: string; keyFingerprint: string; osMirror: string };
    registryMirrors: Record<string, string>;
  };
  stop(): Promise<void>;
}

/** Serves Debian, and the packages and images of these Kubernetes releases, to the hosts. It runs in this process. */
export async function startMirror(versions: string[], options: MirrorOptions = {}): Promise<Mirror> {
  if (versions.length === 0) throw new Error("A mirror needs at least one Kubernetes version.");
  const { expiredKeyFor = [], etcdTags = [] } = options;
  await prepareMachine();
  const layouts = [...versions.map((version) => imageLayout(version, options)), ...etcdTags.map(etcdLayout)];
  const [repository, images, upstream] = await Promise.all([
    kubernetesRepository("/kubernetes", versions, expiredKeyFor),
    Promise.all(layouts).then(registryRoutes),
    debianUpstream(),
    ensureBridge(),
  ]);
  const archives = new Map([
    ["debian", debianArchive(upstream, path.join(cacheDir, "debian-archive"))],
    ["debian-security", debianArchive(`${upstream}-security`, path.join(cacheDir, "debian-security-archive"))],
  ]);
  const { url, stop } = await serveFiles(labNetwork.gateway, (urlPath) => {
    const [, top = "", ...rest] = urlPath.split("/");
    return archives.get(top)?.(`/${rest.join("/")}`) ?? repository.routes.get(urlPath) ?? images.get(urlPath);
  });
  return {
    settings: {
      packages: {
        repository: `${url}/kubernetes`,
        keyFingerprint: repository.keyFingerprint,
        osMirror: `${url}/debian`,
      },
      registryMirrors: { [imageRepository]: url },
    },
    stop,
  };
}
