import execa from "execa";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { labUnavailableReason } from "../../lab";
import { cacheDir } from "../../lab/paths";
import { bareSystem } from "../../lab/systems";
import { copyCheckout } from "../support/scratch-checkout";

// Each test has a checkout and a network of its own, so that `lab down` spares the lab that someone may be using.
let network: execa.ExecaChildProcess;
let checkouts: string[];
// It would give every checkout that same lab.
delete process.env.BULKHEAD_LAB_DIR;

const inNetwork = (argv: string[], cwd?: string) =>
  execa("nsenter", ["--net", "--target", String(network.pid), ...argv], { cwd });
const lab = (checkout: string, ...args: string[]) => inNetwork(["node", "dist/cli/main.js", "lab", ...args], checkout);

function newCheckout({ warm }: { warm: boolean }) {
  const checkout = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "lab down, ")));
  copyCheckout(checkout);
  fs.mkdirSync(path.join(checkout, ".bulkhead"));
  if (warm) fs.symlinkSync(cacheDir, path.join(checkout, ".bulkhead/cache"));
  checkouts.push(checkout);
  return checkout;
}

function processesOf(checkout: string, id: string) {
  return fs.readdirSync("/proc").filter((pid) => {
    try {
      // A zombie has ended; only the machine's init can clear it away.
      if (/^State:\s+Z/m.test(fs.readFileSync(`/proc/${pid}/status`, "utf8"))) return false;
      const about = ["cmdline", "cgroup"].map((file) => fs.readFileSync(`/proc/${pid}/${file}`, "utf8")).join();
      return about.includes(checkout) || about.includes(id) || fs.readlinkSync(`/proc/${pid}/cwd`).startsWith(checkout);
    } catch {
      return false;
    }
  });
}

async function traces(checkout: string) {
  const id = `bulkhead-${(await execa("node", ["-p", `require("./dist/lab/paths").labId`], { cwd: checkout })).stdout}`;
  const cgroups = await execa("find", ["/sys/fs/cgroup", "-name", `${id}*`, "-prune"], { reject: false });
  const links = JSON.parse((await inNetwork(["ip", "-json", "link"])).stdout).map((link: any) => link.ifname);
  return {
    processes: processesOf(checkout, id),
    mounts: (await execa("findmnt", ["--list"])).stdout.split("\n").filter((line) => line.includes(checkout)),
    links: links.filter((name: string) => /^(bulkhead|bh)/.test(name)),
    cgroups: cgroups.stdout.split("\n").filter(Boolean),
  };
}

const nothing = { processes: [], mounts: [], links: [], cgroups: [] };

async function killWhen(child: execa.ExecaChildProcess, file: string) {
  const ended = child.catch((error) => error.signal);
  while (!fs.existsSync(file) && child.exitCode === null) await sleep(2);
  child.kill("SIGKILL");
  expect(await ended).toBe("SIGKILL");
}

(labUnavailableReason() && !process.env.CI ? describe.skip : describe)("lab down", () => {
  beforeAll(bareSystem);

  beforeEach(async () => {
    checkouts = [];
    network = execa("unshare", ["--net", "sh", "-c", "echo ready; exec cat"]);
    await new Promise((resolve) => network.stdout!.once("data", resolve));
  });

  afterEach(async () => {
    for (const checkout of checkouts) {
      await lab(checkout, "down");
      fs.rmSync(checkout, { recursive: true });
    }
    network.stdin!.end();
    await network;
  });

  it("leaves nothing of hosts that were running", async () => {
    const checkout = newCheckout({ warm: true });
    expect((await lab(checkout, "up", "--bare")).stdout).toMatch(/cp1 .*10\.213\.0\.11[^]*worker1[^]*worker2/);
    expect((await lab(checkout, "exec", " CP1 ", "--", "uname", "-n")).stdout).toBe("cp1");
    await expect(lab(checkout, "exec", "cp1", "--", "sh", "-c", "exit 3")).rejects.toMatchObject({ exitCode: 3 });
    const { processes, links, cgroups } = await traces(checkout);
    expect(Math.min(processes.length, links.length, cgroups.length)).toBeGreaterThanOrEqual(3);

    await lab(checkout, "down");
    expect(await traces(checkout)).toEqual(nothing);
    expect(fs.readdirSync(path.join(checkout, ".bulkhead/hosts"))).toEqual([]);
  });

  it.each(["disk", "host.json", "supervisor.pid", "runc/host", "runc/host/state.json"])(
    "leaves nothing of an up that was killed once a host had its %s",
    async (file) => {
      const checkout = newCheckout({ warm: true });
      await killWhen(lab(checkout, "up", "--bare"), path.join(checkout, ".bulkhead/hosts/cp1", file));
      await lab(checkout, "down");
      expect(await traces(checkout)).toEqual(nothing);
    },
  );

  it("is not needed before another up", async () => {
    const checkout = newCheckout({ warm: true });
    await killWhen(lab(checkout, "up", "--bare"), path.join(checkout, ".bulkhead/hosts/cp1/disk"));
    await lab(checkout, "up", "--bare");
    expect((await lab(checkout, "exec", "cp1", "systemctl", "is-active", "ssh")).stdout).toBe("active");
  });

  it("leaves nothing of an up that was killed while it installed Debian", async () => {
    const checkout = newCheckout({ warm: false });
    const up = execa("node", ["dist/cli/main.js", "lab", "up", "--bare"], { cwd: checkout });
    await killWhen(up, path.join(checkout, ".bulkhead/cache/debian-bare.partial/root/var/lib/dpkg/info/dpkg.list"));
    await lab(checkout, "down");
    expect(await traces(checkout)).toEqual(nothing);
  });

  it("ends hosts whose folders were deleted under them", async () => {
    const checkout = newCheckout({ warm: true });
    await lab(checkout, "up", "--bare", "one");
    fs.rmSync(path.join(checkout, ".bulkhead"), { recursive: true });
    await lab(checkout, "down");
    expect(await traces(checkout)).toEqual(nothing);
  });

  it("spares the lab of another checkout, which up refuses to share", async () => {
    const [first, second] = [newCheckout({ warm: true }), newCheckout({ warm: true })];
    await lab(first, "up", "--bare", "one");
    await expect(lab(second, "up", "--bare", "one")).rejects.toThrow(`The lab in ${first}/.bulkhead is using`);
    await lab(second, "down");
    expect((await traces(first)).links).toHaveLength(2);
    expect((await lab(first, "exec", "one", "hostname")).stdout).toBe("one");
  });
});
