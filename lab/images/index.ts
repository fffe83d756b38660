import fs from "node:fs/promises";
import path from "node:path";
import { cached } from "../setup/cache";
import { run } from "../setup/run";
import type { Tree } from "../setup/tree";
import { debianParts } from "../systems/debian";
import { controlPlanePrograms, corednsPath, kubernetesBinaries } from "../tools";
import { etcdVersion } from "../versions";
import { corednsTag, etcdTag, imageRepository, testImage } from "./names";
import { type Image, writeLayout } from "./oci";

const skeleton: Tree = {
  "/tmp": { folder: 0o1777 },
  "/etc/passwd": { text: "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n" },
  "/etc/group": { text: "root:x:0:\nnogroup:x:65534:\n" },
};

function programs(folder: string, names: string[]): Tree {
  return Object.fromEntries(names.map((name) => [`/usr/local/bin/${name}`, { copy: path.join(folder, name) }]));
}

/** The loader, glibc and the libraries of nft. Even conda-forge's "static" programs need the loader. */
async function libraries(parts: string): Promise<Tree> {
  const names = (await fs.readdir(path.join(parts, "usr/lib"))).filter((name) => name.includes("linux"));
  return {
    ...skeleton,
    ...Object.fromEntries(names.map((name) => [`/usr/lib/${name}`, { copy: path.join(parts, "usr/lib", name) }])),
    "/usr/lib64": { copy: path.join(parts, "usr/lib64") },
    "/lib": { link: "usr/lib" },
    "/lib64": { link: "usr/lib64" },
  };
}

async function busybox(parts: string): Promise<Tree> {
  const program = path.join(parts, "usr/bin/busybox");
  const applets = (await run([program, "--list"])).split("\n");
  return {
    ...skeleton,
    ...Object.fromEntries(applets.map((applet) => [`/bin/${applet}`, { link: "busybox" }])),
    "/bin/busybox": { copy: program },
  };
}

async function pauseImageName(bin: string, version: string): Promise<string> {
  const flags = [`--kubernetes-version=${version}`, `--image-repository=${imageRepository}`];
  const names = await run([path.join(bin, "kubeadm"), "config", "images", "list", ...flags]);
  return names.split("\n").find((name) => name.includes("/pause:"))!;
}

async function checkEtcdVersion(parts: string): Promise<void> {
  const [found] = (await run(["chroot", parts, "/usr/bin/etcd", "--version"])).split("\n");
  if (found?.endsWith(` ${etcdVersion}`)) return;
  throw new Error(`Debian's etcd says "${found}". Change etcdVersion in lab/versions.ts from ${etcdVersion} to match.`);
}

async function describeImages(version: string): Promise<Image[]> {
  const [bin, coredns, parts] = await Promise.all([kubernetesBinaries(version), corednsPath(), debianParts()]);
  const [base, shell, pause] = await Promise.all([
    libraries(parts),
    busybox(parts),
    pauseImageName(bin, version),
    checkEtcdVersion(parts),
  ]);
  const image = (name: string, tag: string, files: Tree): Image => ({
    name: `${imageRepository}/${name}:${tag}`,
    command: [name],
    layers: [base, files],
  });
  return [
    ...controlPlanePrograms.map((name) => image(name, `v${version}`, programs(bin, [name]))),
    image("kube-proxy", `v${version}`, { ...programs(bin, ["kube-proxy"]), ...programs(`${parts}/usr/sbin`, ["nft"]) }),
    image("etcd", etcdTag, programs(`${parts}/usr/bin`, ["etcd", "etcdctl", "etcdutl"])),
    image("coredns", corednsTag, programs(path.dirname(coredns), ["coredns"])),
    { name: pause, command: ["catatonit", "-P"], layers: [programs(`${parts}/usr/bin`, ["catatonit"])] },
    { name: testImage, command: [], layers: [shell] },
  ];
}

/** An OCI image layout with every image that kubeadm needs for one release, and one for test pods. */
export async function imageLayout(version: string): Promise<string> {
  const images = await describeImages(version);
  return cached({
    name: `images-${version}`,
    activity: `building the images of Kubernetes ${version}`,
    inputs: images,
    build: (directory) => writeLayout(directory, images),
  });
}
