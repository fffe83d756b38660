import { compiledCloudController, compiledCsiSidecar, compiledDiskDriver, compiledRegistrar } from "../go/azure";
import { serviceCertificate } from "../plugins/azure-native/service/certificate";
import type { Tree } from "../setup/tree";
import { diskToolsDebian } from "../systems/debian";
import { azureVersions } from "../versions";
import { skeleton } from "./layers";
import { imageRepository } from "./names";
import type { Image } from "./oci";

/** Each program lies where its official image has it. The only root that they trust is the stand-in's. */
export async function azureImages(): Promise<Image[]> {
  const roots: Tree = { "/etc/ssl/certs/ca-certificates.crt": { text: (await serviceCertificate()).cert } };
  const image = (name: string, version: string, file: string, program: string, below = skeleton): Image => ({
    name: `${imageRepository}/${name}:v${version}`,
    command: [file],
    layers: [below, { ...roots, [file]: { copy: program } }],
  });
  const debian = await diskToolsDebian();
  const links = ["bin", "sbin", "lib", "lib64"].map((name) => [`/${name}`, { link: `usr/${name}` }]);
  const tools: Tree = {
    ...skeleton,
    ...Object.fromEntries(links),
    "/usr": { copy: `${debian}/usr` },
    "/etc/mke2fs.conf": { copy: `${debian}/etc/mke2fs.conf` },
  };
  const { cloudControllerTag, diskDriver, registrar } = azureVersions;
  const sidecars = (["provisioner", "attacher", "resizer"] as const).map(async (name) =>
    image(`csi-${name}`, azureVersions[name], `/csi-${name}`, await compiledCsiSidecar(name)),
  );
  return [
    image(
      "azure-cloud-controller-manager",
      cloudControllerTag,
      "/usr/local/bin/cloud-controller-manager",
      await compiledCloudController(),
    ),
    image("azuredisk-csi", diskDriver, "/azurediskplugin", await compiledDiskDriver(), tools),
    image("csi-node-driver-registrar", registrar, "/csi-node-driver-registrar", await compiledRegistrar()),
    ...(await Promise.all(sidecars)),
  ];
}
