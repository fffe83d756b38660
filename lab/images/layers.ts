import fs from "node:fs/promises";
import path from "node:path";
import { run } from "../setup/run";
import type { Tree } from "../setup/tree";

export const skeleton: Tree = {
  "/tmp": { folder: 0o1777 },
  "/etc/passwd": { text: "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n" },
  "/etc/group": { text: "root:x:0:\nnogroup:x:65534:\n" },
};

export function programs(folder: string, names: string[]): Tree {
  return Object.fromEntries(names.map((name) => [`/usr/local/bin/${name}`, { copy: path.join(folder, name) }]));
}

/** The loader, glibc and the libraries of nft. Even conda-forge's "static" programs need the loader. */
export async function libraries(parts: string): Promise<Tree> {
  const names = (await fs.readdir(path.join(parts, "usr/lib"))).filter((name) => name.includes("linux"));
  return {
    ...skeleton,
    ...Object.fromEntries(names.map((name) => [`/usr/lib/${name}`, { copy: path.join(parts, "usr/lib", name) }])),
    "/usr/lib64": { copy: path.join(parts, "usr/lib64") },
    "/lib": { link: "usr/lib" },
    "/lib64": { link: "usr/lib64" },
  };
}

export async function busybox(parts: string): Promise<Tree> {
  const program = path.join(parts, "usr/bin/busybox");
  const applets = (await run([program, "--list"])).split("\n");
  return {
    ...skeleton,
    ...Object.fromEntries(applets.map((applet) => [`/bin/${applet}`, { link: "busybox" }])),
    "/bin/busybox": { copy: program },
  };
}
