import { labNetwork, powerOff, powerOn } from "../../lab";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { expectReach, serveOn } from "../support/workloads";

// Wide enough for the wrong nodeSubnet to pass the config check.
const podSubnet = "10.244.0.0/15";
const containerdConfig = "/etc/containerd/config.toml";
const ownContainerdSetting = '\n[metrics]\naddress = "127.0.0.1:1338"\n';
const upstreamResolvers = "/etc/resolv.upstream";

/** How each comes about, what the refusal must name, and what mends it on the host if no setting does. */
const obstacles = [
  {
    make: "iptables -P FORWARD DROP",
    named: /FORWARD.*10\.244\.0\.0\/15/,
    mend: `iptables -A FORWARD -s ${podSubnet} -j ACCEPT; iptables -A FORWARD -d ${podSubnet} -j ACCEPT`,
  },
  { make: "echo nameserver 127.0.0.1 >/etc/resolv.conf", named: /kubelet\.resolvConf/ },
  {
    make: "echo net.ipv4.ip_forward=0 >/etc/sysctl.d/60-hardening.conf",
    named: /\/etc\/sysctl\.d\/60-hardening\.conf/,
    mend: "rm /etc/sysctl.d/60-hardening.conf",
  },
  { make: `echo '${ownContainerdSetting}' >>${containerdConfig}`, named: /config\.toml.*containerd\.config/ },
  {
    make: "echo KUBELET_EXTRA_ARGS=--max-pods=42 >/etc/default/kubelet",
    named: /\/etc\/default\/kubelet/,
    mend: "echo KUBELET_EXTRA_ARGS= >/etc/default/kubelet",
  },
  {
    make: "mkdir -p /var/lib/etcd/member/snap; echo theirs >/var/lib/etcd/member/snap/db",
    named: /\/var\/lib\/etcd/,
    mend: "mv /var/lib/etcd /var/lib/etcd.theirs",
  },
  {
    make: "systemd-run --unit squatter --socket-property ListenStream=0.0.0.0:6443 true",
    named: /port.*6443/i,
    mend: "systemctl stop squatter.socket",
  },
  {
    make: `mkdir -p /etc/cni/net.d
      echo '{"cniVersion":"1.0.0","name":"other","plugins":[{"type":"bridge"}]}' >/etc/cni/net.d/05-other.conflist`,
    named: /05-other\.conflist/,
    mend: "rm /etc/cni/net.d/05-other.conflist",
  },
  {
    make: "nft 'table inet guard { set banned { type ipv4_addr; elements = { 192.0.2.1 }; }; }'",
    named: /kube-proxy.*\bsets?\b|\bsets?\b.*kube-proxy/,
    mend: "nft delete table inet guard",
  },
];

const setDeadProxy = `
  proxies=({http_proxy,https_proxy,HTTP_PROXY,HTTPS_PROXY}=http://127.0.0.1:3128)
  printf '%s\\n' "\${proxies[@]}" >>/etc/environment
  echo "Defaults env_keep += \\"\${proxies[*]%=*}\\"" >/etc/sudoers.d/proxy
  mkdir -p /etc/systemd/system.conf.d
  printf '[Manager]\\nDefaultEnvironment=%s\\n' "\${proxies[*]}" >/etc/systemd/system.conf.d/proxy.conf
  systemctl daemon-reexec`;

const describeHost = `
  find /etc /opt /usr/local /var/lib/{dpkg,etcd} -printf '%p %s %T@\\n' | sort
  ls /var/lib; nft -s list ruleset; ip route; sysctl net.ipv4.ip_forward
  systemctl show -P InvocationID containerd`;

describeInLab("hosts with a past", () => {
  let cluster;
  const runAll = (host, scripts) => cluster.on(host, ["set -e", ...scripts].join("\n"));

  async function addWorker(worker) {
    await cluster.add([worker]);
    await cluster.on(worker, `echo nameserver ${labNetwork.gateway} >${upstreamResolvers}`);
  }

  /** Stands for the network, which drops a packet before the host's own firewall sees it. */
  const dropOnArrival = (host, sources) =>
    cluster.on(
      host,
      "nft -f -",
      `table ip fabric
      flush table ip fabric
      table ip fabric { chain arrival { type filter hook prerouting priority raw; iifname eth0 ip saddr ${sources} drop; }; }\n`,
    );

  async function pairThatUpNames() {
    const message = await cluster.failedUp();
    expect(message).toContain("Pod traffic does not cross between");
    return /cross between past-(\w+).* and past-(\w+)/.exec(message)!.slice(1).sort();
  }

  beforeAll(async () => {
    cluster = await TestCluster.create("past", ["cp1"], { podSubnet, nodeSubnet: "10.213.0.0/23" });
  });
  afterAll(() => cluster?.dispose());

  test("one up reports every obstacle, a wrong nodeSubnet among them, and changes nothing", async () => {
    await runAll(
      "cp1",
      obstacles.map(({ make }) => make),
    );
    const before = await cluster.on("cp1", describeHost);
    const message = await cluster.failedUp();
    expect(message).toContain("nodeSubnet 10.213.0.0/23");
    expect(obstacles.map(({ named }) => named).filter((named) => !named.test(message))).toEqual([]);
    expect(await cluster.on("cp1", describeHost)).toBe(before);
  });

  test("the remedies work and the corrected nodeSubnet is taken, also with a dead proxy on every host", async () => {
    await runAll("cp1", [
      ...obstacles.flatMap(({ mend }) => mend ?? []),
      `echo nameserver ${labNetwork.gateway} >${upstreamResolvers}`,
    ]);
    cluster.config.nodeSubnet = labNetwork.subnet;
    cluster.config.kubelet.resolvConf = upstreamResolvers;
    cluster.config.containerd.config = "replace";
    await addWorker("worker1");
    for (const host of ["cp1", "worker1"]) await runAll(host, [setDeadProxy]);
    expect(await cluster.on("worker1", "systemd-run -qP printenv https_proxy")).toBe("http://127.0.0.1:3128");
    await cluster.up();

    await serveOn(cluster, "cp1", { dnsPolicy: "Default" });
    await serveOn(cluster, "worker1");
    await expectReach(cluster, "worker1", "cp1");
    expect(await cluster.kubectl("exec", "cp1", "--", "cat", "/etc/resolv.conf")).toContain(labNetwork.gateway);
    expect(await cluster.on("cp1", `cat ${containerdConfig}.before-bulkhead`)).toContain(ownContainerdSetting.trim());
  });

  test("a sysctl file added after the join does not turn forwarding off, at once or at boot", async () => {
    // The second setting shows that the file was read.
    const settings = "net.ipv4.ip_forward=0\nnet.ipv4.tcp_fin_timeout=31\n";
    const inForce = () => cluster.on("worker1", "sysctl -n net.ipv4.ip_forward net.ipv4.tcp_fin_timeout");
    await cluster.on("worker1", "cat >/etc/sysctl.d/99-hardening.conf", settings);
    // It complains of the settings that a lab host may not write.
    await cluster.tryOn("worker1", "sysctl --system");
    expect(await inForce()).toBe("1\n31");

    await powerOff(cluster.name("worker1"));
    await powerOn(cluster.name("worker1"));
    await expectReach(cluster, "worker1", "cp1");
    expect(await inForce()).toBe("1\n31");
  });

  test("a network that drops foreign source addresses fails the up, which names two nodes", async () => {
    await addWorker("worker2");
    await dropOnArrival("worker2", `!= ${labNetwork.subnet}`);
    expect(await pairThatUpNames()).toContain("worker2");
  });

  test("so does one that parts only two workers", async () => {
    await dropOnArrival("worker2", await cluster.on("worker1", "jq -r .podRange /etc/bulkhead/network.json"));
    expect(await pairThatUpNames()).toEqual(["worker1", "worker2"]);
  });

  test("up converges once the network is mended, and can leave containerd's config to its owner", async () => {
    await cluster.on("worker2", "nft delete table ip fabric");
    const own = await cluster.on("worker2", `cat >>${containerdConfig}; cat ${containerdConfig}`, ownContainerdSetting);
    cluster.config.containerd.config = "keep";
    await cluster.up();
    expect(await cluster.on("worker2", `cat ${containerdConfig}`)).toBe(own);
    await eventually(async () => expect(await cluster.readyNodes()).toEqual(["cp1", "worker1", "worker2"]));
    await serveOn(cluster, "worker2");
    await expectReach(cluster, "worker1", "worker2");
    await cluster.expectSound();
  });
});
