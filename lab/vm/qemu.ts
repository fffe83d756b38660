import execa from "execa";
import fs from "node:fs";
import path from "node:path";
import { cached } from "../setup/cache";

export type Accelerator = "kvm" | "tcg";

const qemu = "qemu-system-x86_64";
export const diskFile = "disk.img";

// Emulated AVX is slower than the code that it replaces, whereas emulated AES is faster.
const processors: Record<Accelerator, string> = { kvm: "host", tcg: "Westmere" };
// After a reboot, a second emulated core may get no timer interrupts, and the kernel hangs.
const cores: Record<Accelerator, string> = { kvm: "2", tcg: "1" };

/** A machine that runs the image's kernel, with its console on stdout. */
function machine(image: string, accelerator: Accelerator, kernelArguments: string[]): string[] {
  return [
    ...[qemu, "-nodefaults", "-no-user-config", "-machine", "q35,sata=off,smbus=off", "-display", "none"],
    ...["-accel", accelerator, "-cpu", processors[accelerator], "-smp", cores[accelerator], "-m", "2048"],
    ...["-device", "virtio-rng-pci", "-serial", "stdio", "-kernel", path.join(image, "kernel")],
    // The kernel's test of its timer fails at random on a busy machine.
    ...["-append", ["console=ttyS0", "no_timer_check", ...kernelArguments].join(" ")],
  ];
}

/** A machine that boots from the disk in QEMU's working folder. */
export function machineWithDisk(image: string, accelerator: Accelerator, kernelArguments: string[] = []): string[] {
  const shortcuts = accelerator === "tcg" ? ["mitigations=off", "cryptomgr.notests", "init_on_alloc=0"] : [];
  const boot = ["root=/dev/vda", "ro", "quiet", "systemd.show_status=yes", "net.ifnames=0"];
  return [
    ...machine(image, accelerator, [...boot, ...shortcuts, ...kernelArguments]),
    ...["-initrd", path.join(image, "initrd")],
    // "writeback" passes the guest's flushes on to the machine's disk.
    ...["-drive", `file=${diskFile},format=raw,if=virtio,cache=writeback`],
  ];
}

/** With no disk, a kernel that runs to the end of its start-up panics for want of a root. */
async function bootsUnderKvm(image: string): Promise<boolean> {
  const argv = [...machine(image, "kvm", ["panic=-1"]), "-no-reboot"];
  const { stdout } = await execa("timeout", ["--signal=KILL", "15", ...argv], { stdin: "ignore", reject: false });
  return stdout.includes("Unable to mount root fs");
}

/** A machine that is itself a guest can have a /dev/kvm that runs no ordinary kernel, so only a boot tells. */
export async function chooseAccelerator(image: string): Promise<Accelerator> {
  if (!fs.existsSync("/dev/kvm")) return "tcg";
  const trial = await cached({
    name: "guest-accelerator",
    activity: "trying KVM",
    inputs: fs.readFileSync("/proc/sys/kernel/random/boot_id", "utf8"),
    build: async (directory) =>
      fs.writeFileSync(path.join(directory, "name"), (await bootsUnderKvm(image)) ? "kvm" : "tcg"),
  });
  return fs.readFileSync(path.join(trial, "name"), "utf8") as Accelerator;
}
