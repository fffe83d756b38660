import path from "node:path";
import { compiledContainerd } from "../go/programs";
import { cached } from "../setup/cache";
import { preparedDebian } from "../systems/debian";
import { currentContainerdVersion } from "../versions";
import { buildPackage, type DebianPackage, packageText } from "./deb";

/** A folder with containerd 2 in the shape of Docker's `containerd.io`, which is how Debian's users come by it. */
export async function containerdPackage(): Promise<string> {
  const [bin, debian] = await Promise.all([compiledContainerd(), preparedDebian()]);
  const described: DebianPackage = {
    name: "containerd.io",
    version: currentContainerdVersion,
    description: "Container runtime, with runc",
    depends: "libc6, libseccomp2",
    supersedes: "containerd, runc",
    files: {
      "/usr/bin": { copy: bin },
      "/usr/bin/runc": { copy: path.join(debian, "usr/sbin/runc") },
      "/usr/lib/systemd/system/containerd.service": { text: packageText("containerd/containerd.service") },
      "/etc/containerd/config.toml": { text: packageText("containerd/config.toml") },
      "/DEBIAN/conffiles": { text: "/etc/containerd/config.toml\n" },
      "/DEBIAN/postinst": { text: packageText("containerd/postinst.sh"), mode: 0o755 },
    },
  };
  return cached({
    name: `packages-containerd-${currentContainerdVersion}`,
    activity: `packaging containerd ${currentContainerdVersion}`,
    inputs: described,
    build: (directory) => buildPackage(directory, described),
  });
}
