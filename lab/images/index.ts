import path from "node:path";
import { compiledCoredns, compiledPolicyEngine } from "../go/programs";
import { cached } from "../setup/cache";
import { run } from "../setup/run";
import type { Tree } from "../setup/tree";
import { debianParts } from "../systems/debian";
import { controlPlanePrograms, corednsPath, kubernetesBinaries } from "../tools";
import { type Flavour, policyEngineVersion } from "../versions";
import { addonImages } from "./addons";
import { azureImages } from "./azure";
import { etcdImage } from "./etcd";
import { busybox, libraries, programs, skeleton } from "./layers";
import { corednsTag, etcdTag, imageRepository, testImage } from "./names";
import { type Image, writeLayout } from "./oci";

/** The tags that kubeadm picks when its config names none. */
async function kubeadmTags(bin: string, version: string): Promise<Record<"etcd" | "coredns" | "pause", string>> {
  const flags = [`--kubernetes-version=${version}`, `--image-repository=${imageRepository}`];
  const names = (await run([path.join(bin, "kubeadm"), "config", "images", "list", ...flags])).split("\n");
  const tag = (image: string): string => names.find((name) => name.includes(`/${image}:`))!.split(":")[1]!;
  return { etcd: tag("etcd"), coredns: tag("coredns"), pause: tag("pause") };
}

/** Without it nft lists "tcp" as 6, and a restarted kube-proxy deletes every Service as one that it does not know. */
const protocols: Tree = { "/etc/protocols": { text: "tcp 6 TCP\nudp 17 UDP\nsctp 132 SCTP\n" } };

interface Extras {
  /** The layers under the program's own. */
  below?: Tree[];
  flags?: string[];
}

/** The official CoreDNS and pause images keep their one program at the root, where PATH does not find it. */
function rootProgramImage(name: string, tag: string, program: string, { below = [], flags = [] }: Extras): Image {
  return {
    name: `${imageRepository}/${name}:${tag}`,
    command: [`/${name}`, ...flags],
    layers: [...below, { [`/${name}`]: { copy: program } }],
  };
}

async function policyEngineImage(): Promise<Image> {
  return {
    name: `${imageRepository}/kube-network-policies:v${policyEngineVersion}`,
    command: ["/bin/netpol"],
    layers: [skeleton, { "/bin/netpol": { copy: await compiledPolicyEngine() } }],
  };
}

async function describeImages(version: string, { current, networkPolicy, addons, azure }: Flavour): Promise<Image[]> {
  const [bin, coredns, parts] = await Promise.all([
    kubernetesBinaries(version),
    current ? compiledCoredns() : corednsPath(),
    debianParts(),
  ]);
  const [base, shell, picked] = await Promise.all([libraries(parts), busybox(parts), kubeadmTags(bin, version)]);
  const tags = current ? picked : { ...picked, etcd: etcdTag, coredns: corednsTag };
  const image = (name: string, files: Tree): Image => ({
    name: `${imageRepository}/${name}:v${version}`,
    command: [name],
    layers: [base, files],
  });
  return [
    ...controlPlanePrograms.map((name) => image(name, programs(bin, [name]))),
    image("kube-proxy", { ...programs(bin, ["kube-proxy"]), ...programs(`${parts}/usr/sbin`, ["nft"]), ...protocols }),
    await etcdImage(tags.etcd),
    rootProgramImage("coredns", tags.coredns, coredns, { below: [current ? skeleton : base] }),
    rootProgramImage("pause", tags.pause, `${parts}/usr/bin/catatonit`, { flags: ["-P"] }),
    { name: testImage, command: [], layers: [shell] },
    ...(networkPolicy ? [await policyEngineImage()] : []),
    ...(azure ? await azureImages() : []),
    ...(addons ? await addonImages(shell) : []),
  ];
}

function cachedLayout(name: string, what: string, images: Image[]): Promise<string> {
  return cached({
    name: `images-${name}`,
    activity: `building ${what}`,
    inputs: images,
    build: (directory) => writeLayout(directory, images),
  });
}

/** An OCI image layout with every image that kubeadm needs for one release, and one for test pods. */
export async function imageLayout(version: string, flavour: Flavour = {}): Promise<string> {
  return cachedLayout(version, `the images of Kubernetes ${version}`, await describeImages(version, flavour));
}

/** An OCI image layout with one etcd image. */
export async function etcdLayout(tag: string): Promise<string> {
  return cachedLayout(`etcd-${tag}`, `the image of etcd ${tag}`, [await etcdImage(tag)]);
}
