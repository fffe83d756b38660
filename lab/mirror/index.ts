import path from "node:path";
import { imageLayout } from "../images";
import { imageRepository } from "../images/names";
import { ensureBridge, labNetwork } from "../network";
import { cacheDir } from "../paths";
import { prepareMachine } from "../setup/machine";
import { debianArchive, debianUpstream } from "./debian-archive";
import { kubernetesRepository } from "./kubernetes-repository";
import { registryRoutes } from "./registry";
import { serveFiles } from "./server";

export interface Mirror {
  /** The cluster options that point hosts at this mirror. */
  settings: {
    packages: { repository: string; keyFingerprint: string; osMirror: string };
    registryMirrors: Record<string, string>;
  };
  stop(): Promise<void>;
}

/** Serves Debian, and the packages and images of these Kubernetes releases, to the hosts. It runs in this process. */
export async function startMirror(versions: string[]): Promise<Mirror> {
  if (versions.length === 0) throw new Error("A mirror needs at least one Kubernetes version.");
  await prepareMachine();
  const [repository, images, upstream] = await Promise.all([
    kubernetesRepository("/kubernetes", versions),
    Promise.all(versions.map(imageLayout)).then(registryRoutes),
    debianUpstream(),
    ensureBridge(),
  ]);
  const debian = debianArchive(upstream, path.join(cacheDir, "debian-archive"));
  const { url, stop } = await serveFiles(labNetwork.gateway, (urlPath) =>
    urlPath.startsWith("/debian/")
      ? debian(urlPath.slice("/debian".length))
      : (repository.routes.get(urlPath) ?? images.get(urlPath)),
  );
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
