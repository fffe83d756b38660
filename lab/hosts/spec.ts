import fs from "node:fs";
import path from "node:path";
import { bridge, labNetwork, macAddress, portName } from "../network";
import { labFile, labId } from "../paths";
import { hostDir, type LabHost } from "./record";

/** In the order of their bits. */
const capabilityNames = `CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP LINUX_IMMUTABLE
  NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO SYS_CHROOT SYS_PTRACE
  SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE AUDIT_CONTROL
  SETFCAP MAC_OVERRIDE MAC_ADMIN SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF CHECKPOINT_RESTORE`.split(
  /\s+/,
);

/** These act on nothing but the shared kernel. */
const withheld = ["SYS_MODULE", "SYS_RAWIO", "SYS_TIME", "AUDIT_CONTROL", "MAC_ADMIN", "SYSLOG"];

export const cgroupPrefix = `bulkhead-${labId}-`;

/** runc fails when asked for a capability that its caller lacks. */
function hostCapabilities(): string[] {
  const mask = BigInt(`0x${/^CapBnd:\s*(\w+)/m.exec(fs.readFileSync("/proc/self/status", "utf8"))![1]}`);
  return capabilityNames
    .filter((name, bit) => (mask >> BigInt(bit)) & 1n && !withheld.includes(name))
    .map((name) => `CAP_${name}`);
}

function mount(destination: string, type: string, options: string, source: string = type): object {
  return { destination, type, source, options: options.split(",") };
}

/** The OCI runtime configuration of one host. */
export function runtimeSpec({ name, address }: LabHost): object {
  const capabilities = hostCapabilities();
  const cable = [bridge, portName(address), macAddress(address), `${address}/24`, labNetwork.gateway];
  return {
    ociVersion: "1.0.2",
    hostname: name,
    root: { path: "root" },
    process: {
      args: ["/bin/bash", "-c", fs.readFileSync(labFile("hosts/init.sh"), "utf8")],
      cwd: "/",
      user: { uid: 0, gid: 0 },
      env: ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", "container=bulkhead-lab"],
      capabilities: { bounding: capabilities, effective: capabilities, permitted: capabilities },
    },
    mounts: [
      mount("/proc", "proc", "nosuid,noexec,nodev"),
      mount("/sys", "sysfs", "nosuid,noexec,nodev,ro"),
      mount("/sys/fs/cgroup", "cgroup", "nosuid,noexec,nodev,rw"),
      mount("/dev", "tmpfs", "nosuid,mode=755"),
      mount("/dev/pts", "devpts", "nosuid,noexec,newinstance,ptmxmode=0666,mode=0620,gid=5"),
      mount("/dev/shm", "tmpfs", "nosuid,nodev,mode=1777"),
      mount("/dev/mqueue", "mqueue", "nosuid,noexec,nodev"),
      mount("/run", "tmpfs", "nosuid,nodev,mode=755"),
      // An overlay cannot hold the writable layer of another.
      mount("/var/lib/containerd", "bind", "bind", path.join(hostDir(name), "containerd")),
    ],
    hooks: {
      createRuntime: [
        { path: "/bin/bash", args: ["bash", labFile("hosts/connect.sh"), ...cable], env: [`PATH=${process.env.PATH}`] },
      ],
    },
    linux: {
      namespaces: ["pid", "ipc", "uts", "mount", "cgroup", "network"].map((type) => ({ type })),
      // Relative, so that a host stays within the limits of whoever booted it.
      cgroupsPath: `${cgroupPrefix}${name}`,
      resources: { devices: [{ allow: true, access: "rwm" }] },
    },
  };
}
