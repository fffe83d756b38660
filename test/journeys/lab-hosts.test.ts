import execa from "execa";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as lab from "../../lab";
import { setCpuWeight } from "../../lab/hosts/cpu";
import { labId } from "../../lab/paths";

const names = ["lab-a", "lab-b"];
let a: lab.LabHost;
let b: lab.LabHost;

const sh = async (name: string, script: string) => (await lab.execOnHost(name, ["bash", "-c", script])).stdout;
const bootId = (name: string) => sh(name, "cat /proc/sys/kernel/random/boot_id");

async function ssh(host: lab.LabHost, user: string, command: string) {
  const knownHosts = path.join(fs.mkdtempSync(path.join(os.tmpdir(), "lab-")), "known_hosts");
  fs.writeFileSync(knownHosts, `${host.address} ${host.hostKey}\n`);
  const options = [
    `UserKnownHostsFile=${knownHosts}`,
    "StrictHostKeyChecking=yes",
    "BatchMode=yes",
    "ConnectTimeout=2",
  ];
  const flags = ["-F", "none", "-i", lab.loginKeyFile, ...options.map((option) => `-o${option}`)];
  const { stdout, stderr } = await execa("ssh", [...flags, `${user}@${host.address}`, command], { reject: false });
  fs.rmSync(path.dirname(knownHosts), { recursive: true });
  return stdout || stderr;
}

function bootInAnotherProcess(hosts: string[]) {
  const script = `require("./dist/lab").bootHosts(${JSON.stringify(hosts)}).then((h) => console.log(JSON.stringify(h)))`;
  return execa("node", ["-e", script], { cwd: path.join(__dirname, "../..") });
}

(lab.labUnavailableReason() && !process.env.CI ? describe.skip : describe)("lab hosts", () => {
  beforeAll(async () => {
    await lab.removeHosts(names);
    const outputs = await Promise.all([
      bootInAnotherProcess(["lab-a", "lab-b"]),
      bootInAnotherProcess(["lab-b", "lab-a"]),
    ]);
    const [first, second] = outputs.map(({ stdout }) => JSON.parse(stdout));
    expect(first).toEqual(second.toReversed());
    [a, b] = first;
  });

  afterAll(() => lab.removeHosts(names));

  it("outlive the processes that booted them, and take logins under their pinned keys", async () => {
    expect(await ssh(a, "bulkhead", "sudo -n id -u")).toBe("0");
    expect(await ssh(b, "root", "hostname")).toBe("lab-b");
    expect(await ssh({ ...a, hostKey: b.hostKey }, "root", "true")).toMatch(/verification failed/);
  });

  it("each have their own identity and disk", async () => {
    await sh("lab-a", "touch /usr/only-on-a");
    expect(await sh("lab-b", "ls /usr")).not.toContain("only-on-a");
    expect(await sh("lab-a", "cat /etc/machine-id")).not.toBe(await sh("lab-b", "cat /etc/machine-id"));

    await sh("lab-a", `ctr -n k8s.io images remove --sync ${lab.testImage}`);
    expect(await sh("lab-a", "ctr -n k8s.io images list -q")).not.toContain(lab.testImage);
    expect(await sh("lab-b", `ctr -n k8s.io run --rm --net-host ${lab.testImage} once echo ran`)).toBe("ran");
  });

  it("are left as they are by a second boot", async () => {
    const before = await bootId("lab-a");
    expect(await lab.bootHosts(names)).toEqual([a, b]);
    expect(await bootId("lab-a")).toBe(before);
  });

  it("pass on a command's input, output and exit code", async () => {
    const result = await lab.execOnHost("lab-a", ["sh", "-c", "cat; echo no >&2; exit 7"], { input: "yes" });
    expect(result).toEqual({ exitCode: 7, stdout: "yes", stderr: "no" });
    await expect(lab.execOnHost("lab-z", ["true"])).rejects.toThrow(/no host "lab-z"/);
  });

  it("see the machine's kernel settings read-only, or as copies", async () => {
    const mountOf = (file: string) => sh("lab-a", `findmnt -no FSTYPE,OPTIONS --target /proc/sys/${file} | tail -1`);
    expect(await mountOf("vm/swappiness")).toMatch(/^proc +ro,/);
    expect(await mountOf("net/ipv4/ip_forward")).toMatch(/^proc +rw,/);
    expect(await mountOf("vm/overcommit_memory")).toMatch(/^tmpfs +rw,/);
    expect(await mountOf("kernel/panic")).toMatch(/^tmpfs +rw,/);
    expect(fs.readFileSync("/proc/sys/net/ipv4/conf/bulkhead0/forwarding", "utf8")).toBe("0\n");
  });

  it("stay inside the cgroup of their caller", async () => {
    const state = await execa("runc", [
      "--root",
      path.join(__dirname, "../../.bulkhead/hosts/lab-a/runc"),
      "state",
      "host",
    ]);
    const memoryCgroup = (pid: unknown) => {
      const lines = fs.readFileSync(`/proc/${pid}/cgroup`, "utf8");
      return /:memory:(.*)/.exec(lines)?.[1] ?? path.dirname(/^0::(.*)/m.exec(lines)![1]!);
    };
    expect(memoryCgroup(JSON.parse(state.stdout).pid)).toContain(
      path.join(memoryCgroup("self"), `bulkhead-${labId}-lab-a`),
    );
  });

  it("can be given a greater claim on the processors than their neighbours", async () => {
    const weight = async (name: string) => Number(await sh(name, "cat /sys/fs/cgroup/{cpu.weight,cpu/cpu.shares}"));
    await setCpuWeight("lab-a", 50);
    expect(await weight("lab-b")).toBeGreaterThan(0);
    expect(await weight("lab-a")).toBeGreaterThan(10 * (await weight("lab-b")));
  });

  const dirty =
    "echo 1 >/root/kept; touch /run/lost /tmp/lost; ip route add 10.99.0.0/24 dev eth0; nft add table ip lost";
  const remains = "cat /root/kept; rm /root/kept; ls /run/lost /tmp/lost; ip route show 10.99.0.0/24; nft list tables";

  it("come back from a reboot with their disk and nothing else", async () => {
    const before = await bootId("lab-a");
    await sh("lab-a", dirty);
    // The first process of a namespace ignores SIGTERM, as many pods do.
    await sh("lab-a", "setsid unshare --pid --fork sleep 999 </dev/null &>/dev/null & systemctl reboot");
    while ([before, ""].includes(await bootId("lab-a"))) await sleep(100);
    await lab.powerOn("lab-a");
    expect(await ssh(a, "root", remains)).toBe("1");
  });

  it("get no chance to clean up in a power cut", async () => {
    await sh("lab-a", `${dirty}; systemd-run -p 'ExecStopPost=touch /root/stopped' sleep 999`);
    await lab.powerOff("lab-a");
    expect((await lab.execOnHost("lab-a", ["true"])).exitCode).toBe(255);
    expect(await ssh(a, "root", "true")).toMatch(/connect to host/);
    await lab.powerOn("lab-a");
    expect(await ssh(a, "root", `${remains}; ls /root/stopped`)).toBe("1");
  });

  it("keep only their address when re-imaged", async () => {
    const fresh = await lab.reimage("lab-a");
    expect(fresh.address).toBe(a.address);
    expect(fresh.hostKey).not.toBe(a.hostKey);
    expect(await ssh(fresh, "root", "ls /usr")).toMatch(/^bin\n(?![^]*only-on-a)/);
  });
});
