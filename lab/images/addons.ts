import { compiledLocalPathProvisioner, compiledMetricsServer } from "../go/programs";
import type { Tree } from "../setup/tree";
import { localPathVersion, metricsServerVersion, storageHelperTag } from "../versions";
import { skeleton } from "./layers";
import { imageRepository } from "./names";
import type { Image } from "./oci";

/** Each program lies where its official image has it. */
export async function addonImages(shell: Tree): Promise<Image[]> {
  return [
    {
      name: `${imageRepository}/metrics-server:v${metricsServerVersion}`,
      command: ["/metrics-server"],
      layers: [skeleton, { "/metrics-server": { copy: await compiledMetricsServer() } }],
    },
    {
      name: `${imageRepository}/local-path-provisioner:v${localPathVersion}`,
      command: [],
      layers: [{ "/usr/bin/local-path-provisioner": { copy: await compiledLocalPathProvisioner() } }],
    },
    { name: `${imageRepository}/busybox:${storageHelperTag}`, command: [], layers: [shell] },
  ];
}
