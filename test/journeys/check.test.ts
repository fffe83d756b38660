import { powerOff } from "../../lab";
import { describeInLab, TestCluster } from "../support/cluster";

/** Every file that a step might write, the routes and forwarding. */
const fingerprint = `find /etc /opt /usr/local /var/lib /var/cache /var/tmp /tmp /root /run/bulkhead* \\
    -path /var/lib/systemd -prune -o -path /var/lib/wtmpdb -prune -o -path /var/lib/lastlog -prune -o \\
    -type d -printf '%p\\n' -o -printf '%p %s %T@\\n' 2>/dev/null | sort
  ip route; cat /proc/sys/net/ipv4/ip_forward`;

const past = {
  "/var/lib/etcd/member/snap/db": "data",
  "/etc/cni/net.d/05-other.conflist": '{ "name": "other" }',
  "/etc/sysctl.d/60-hardening.conf": "net.ipv4.ip_forward=0",
};

describeInLab("bulkhead check", () => {
  let cluster: TestCluster;

  beforeAll(async () => {
    cluster = await TestCluster.create("check", ["cp1"]);
    await cluster.add(["cp2", "cp3"], { bare: true });
  });
  afterAll(() => cluster?.dispose());

  async function check(...args: string[]) {
    // Saves the config.
    await cluster.pulumi(["stack", "ls"]);
    return cluster.bulkhead("check", ...args);
  }
  const state = async () => JSON.parse((await cluster.stack.run(["stack", "export"])).stdout).deployment?.resources;

  test("before any up, it gives all of a bare host's obstacles at once, and changes nothing", async () => {
    for (const [file, text] of Object.entries(past)) await cluster.on("cp2", `install -D /dev/stdin ${file}`, text);
    const before = await cluster.on("cp2", fingerprint);

    const { exitCode, stdout, all } = await check("--json");
    expect({ exitCode, all }).toMatchObject({ exitCode: 1 });
    const obstacles = Object.fromEntries(
      JSON.parse(stdout).hosts.map(({ node, findings, notSurveyed }) => [
        node,
        notSurveyed ?? findings.filter(({ kind }) => kind === "obstacle").map(({ detail }) => detail),
      ]),
    );
    const expected = ["/var/lib/etcd", "05-other.conflist", "60-hardening.conf"].map((text) =>
      expect.stringContaining(text),
    );
    expect(obstacles).toEqual({
      [cluster.name("cp1")]: [],
      [cluster.name("cp2")]: expect.arrayContaining(expected),
      [cluster.name("cp3")]: [],
    });
    expect(all).not.toContain("PRIVATE KEY");
    expect(await cluster.on("cp2", fingerprint)).toBe(before);
    expect((await state()) ?? []).toEqual([]);
  });

  test("once they are mended, it passes", async () => {
    await cluster.on("cp2", `rm -r /var/lib/etcd ${Object.keys(past).slice(1).join(" ")}`);
    expect(await check()).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("Ready: 3 of 3 hosts") });
  });

  test("a dead host is named, and the others are still surveyed", async () => {
    await powerOff(cluster.name("cp2"));
    const { exitCode, stdout } = await check("--parallel", "1");
    expect(stdout).toMatch(/check-cp2\n {2}NOT SURVEYED {2}SSH to [^]*NOT CHECKED: 2 of 3 hosts/);
    expect(exitCode).toBe(2);
  });

  test("a built cluster is no obstacle to itself, and its state stays as it is", async () => {
    cluster.drop("cp2", "cp3");
    await cluster.up();
    const before = await state();
    expect(await check()).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("Ready: 1 of 1 host") });
    expect(await state()).toEqual(before);
  });

  test("a preview that fails shows why", async () => {
    cluster.config.podSubnet = "10.245.0.0/16";
    expect(await check()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("podSubnet: Fixed") });
  });
});
