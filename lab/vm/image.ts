import fs from "node:fs/promises";
import path from "node:path";
import { cached } from "../setup/cache";
import { architecture, prepareMachine } from "../setup/machine";
import { run, runContained } from "../setup/run";
import { debianCodename } from "../versions";
import { chooseAccelerator, machineWithDisk } from "./qemu";

const packageByProgram = {
  "qemu-system-x86_64": "qemu-system-x86",
  "mkfs.ext4": "e2fsprogs",
  genisoimage: "genisoimage",
};
const guestPackages = [
  ...["systemd", "systemd-sysv", "systemd-resolved", "dbus", "udev", "kmod", "e2fsprogs", "openssh-server", "sudo"],
  ...["linux-image-cloud-amd64", "tiny-initramfs", "apparmor", "cloud-init", "iproute2", "qemu-guest-agent"],
];

async function guestDebian(): Promise<string> {
  const script = "vm/bootstrap.sh";
  const built = await cached({
    name: "debian-guest",
    activity: "installing Debian for virtual machines",
    inputs: [debianCodename, guestPackages],
    files: [script],
    async build(directory) {
      // Its set-uid programs get no updates, so the machine's other users must not reach them.
      await fs.chmod(directory, 0o700);
      await runContained(script, [path.join(directory, "root"), debianCodename, guestPackages.join(",")]);
    },
  });
  return path.join(built, "root");
}

/** Boots the image once, so that no guest has to compile AppArmor's profiles. The boot leaves no identity behind. */
async function warmUp(image: string): Promise<void> {
  const masked = ["machine-id-commit", "random-seed", "journal-flush", "networkd", "resolved"];
  const kernelArguments = [
    ...["panic=-1", "cloud-init=disabled", "systemd.run=/bin/true", "systemd.run_success_action=poweroff"],
    ...masked.map((unit) => `systemd.mask=systemd-${unit}.service`),
  ];
  const argv = [...machineWithDisk(image, await chooseAccelerator(image), kernelArguments), "-no-reboot"];
  const output = await run(argv, { cwd: image, stdin: "ignore", timeout: 900_000 });
  if (!output.includes("reboot: Power down")) throw new Error(`The guest image did not boot:\n${output}`);
}

/** The folder that holds a guest's kernel, initramfs and first disk. */
export async function guestImage(): Promise<string> {
  if (architecture !== "amd64") throw new Error(`The lab's virtual machines need amd64, and this is ${architecture}.`);
  await prepareMachine(packageByProgram);
  const base = await guestDebian();
  const script = "vm/make-image.sh";
  return cached({
    name: "guest-image",
    activity: "making the virtual machines' disk, and booting it once",
    inputs: base,
    files: [script],
    async build(directory) {
      await fs.chmod(directory, 0o700);
      await runContained(script, [directory, base]);
      await warmUp(directory);
    },
  });
}
