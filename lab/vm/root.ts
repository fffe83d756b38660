import fs from "node:fs/promises";
import path from "node:path";
import { cached } from "../setup/cache";
import { runContained } from "../setup/run";
import { debianCodename } from "../versions";

export type Distribution = "debian" | "ubuntu";

interface Release {
  codename: string;
  kernel: string;
  keyring(): Promise<string>;
  /** Lines of sources.list. With none, mmdebstrap takes Debian's. */
  sources: string[];
}

const packages = [
  ...["systemd", "systemd-sysv", "systemd-resolved", "dbus", "udev", "kmod", "e2fsprogs", "openssh-server", "sudo"],
  ...["tiny-initramfs", "apparmor", "cloud-init", "iproute2", "qemu-guest-agent"],
];

/** From Debian's package, so that Debian's signature vouches for it. */
async function ubuntuKeyring(): Promise<string> {
  const script = "systems/extract.sh";
  const root = await cached({
    name: "ubuntu-keyring",
    activity: "downloading Ubuntu's keyring",
    inputs: debianCodename,
    files: [script],
    build: (directory) => runContained(script, [directory, debianCodename, "ubuntu-keyring"]),
  });
  return path.join(root, "usr/share/keyrings/ubuntu-archive-keyring.gpg");
}

const releases: Record<Distribution, Release> = {
  debian: {
    codename: debianCodename,
    kernel: "linux-image-cloud-amd64",
    keyring: () => Promise.resolve("/usr/share/keyrings/debian-archive-keyring.gpg"),
    sources: [],
  },
  ubuntu: {
    codename: "noble",
    kernel: "linux-image-virtual",
    keyring: ubuntuKeyring,
    sources: ["noble", "noble-updates"].map((suite) => `deb http://archive.ubuntu.com/ubuntu ${suite} main universe`),
  },
};

/** The folder that holds a guest's packages, installed. */
export async function guestRoot(distribution: Distribution): Promise<string> {
  const { codename, kernel, keyring, sources } = releases[distribution];
  const include = [...packages, kernel].join(",");
  const script = "vm/bootstrap.sh";
  const built = await cached({
    name: `${distribution}-guest`,
    activity: `installing ${distribution} ${codename} for virtual machines`,
    inputs: [codename, include, sources],
    files: [script],
    async build(directory) {
      // Its set-uid programs get no updates, so the machine's other users must not reach them.
      await fs.chmod(directory, 0o700);
      await runContained(script, [path.join(directory, "root"), codename, include, await keyring(), ...sources]);
    },
  });
  return path.join(built, "root");
}
