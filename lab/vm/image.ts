import fs from "node:fs/promises";
import { cached } from "../setup/cache";
import { architecture, prepareMachine } from "../setup/machine";
import { run, runContained } from "../setup/run";
import { chooseAccelerator, machineWithDisk } from "./qemu";
import { type Distribution, guestRoot } from "./root";

const packageByProgram = {
  "qemu-system-x86_64": "qemu-system-x86",
  "mkfs.ext4": "e2fsprogs",
  genisoimage: "genisoimage",
};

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
export async function guestImage(distribution: Distribution): Promise<string> {
  if (architecture !== "amd64") throw new Error(`The lab's virtual machines need amd64, and this is ${architecture}.`);
  await prepareMachine(packageByProgram);
  const base = await guestRoot(distribution);
  const script = "vm/make-image.sh";
  return cached({
    name: `${distribution}-guest-image`,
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
