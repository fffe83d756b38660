import net from "node:net";
import { labNetwork } from "../../lab";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { hardeningInForce, switchesThatAre } from "../support/hardening";
import { flagsOf, kubeletConfigOf, servedCertificate } from "../support/inspect";
import { startIssuer } from "../support/issuer";

describeInLab("reconfiguring two control planes and a worker behind the user's endpoint", () => {
  let cluster, balancer, issuer, original;
  const sockets = new Set<net.Socket>();
  const worker = () => cluster.get("node", cluster.name("worker1"));
  const apiServerFlags = (node) => flagsOf(cluster, node, "kube-apiserver");
  const apiServerNames = async () => (await servedCertificate(cluster.node("cp2").address, 6443)).subjectAltName;
  const maxPods = async () => (await kubeletConfigOf(cluster, "worker1")).maxPods;

  function forward(client: net.Socket, [backend, ...others]: string[]) {
    if (!backend) return client.destroy();
    const server = net.connect(6443, backend, () => client.pipe(server).pipe(client));
    server.on("error", (error: any) => (error.syscall === "connect" ? forward(client, others) : client.destroy()));
    client.on("close", () => server.destroy());
  }

  beforeAll(async () => {
    cluster = await TestCluster.create("edit", ["cp1", "cp2", "worker1"]);
    const backends = ["cp1", "cp2"].map((node) => cluster.node(node).address);
    balancer = net.createServer((client) => {
      sockets.add(client.on("error", () => client.destroy()));
      forward(client, backends);
    });
    await new Promise((resolve) => balancer.listen(0, labNetwork.gateway, resolve));
    cluster.config.controlPlaneEndpoint = `${labNetwork.gateway}:${balancer.address().port}`;
    issuer = await startIssuer();
    original = structuredClone(cluster.config);
    await cluster.up();
  });
  afterAll(async () => {
    issuer?.stop();
    balancer?.close();
    sockets.forEach((socket) => socket.destroy());
    await cluster?.dispose();
  });

  test("nodes and the kubeconfig go through the endpoint", async () => {
    const { controlPlaneEndpoint } = cluster.config;
    expect(await cluster.on("worker1", "cat /etc/kubernetes/kubelet.conf")).toContain(controlPlaneEndpoint);
    expect(await cluster.kubectl("config", "view", "--minify")).toContain(controlPlaneEndpoint);
  });

  test("names, arguments, kubelet settings, labels and taints take effect", async () => {
    await cluster.kubectl("label", "node", cluster.name("worker1"), "theirs=kept");
    await cluster.kubectl("taint", "node", cluster.name("worker1"), "theirs=kept:PreferNoSchedule");
    const { issuerUrl, caCertPem } = issuer;
    const switches = Object.keys(await hardeningInForce(cluster));
    Object.assign(cluster.config, {
      apiServer: { certSANs: ["API.Example.com"], extraArgs: { "event-ttl": "2h" } },
      kubelet: { ...original.kubelet, maxPods: 42 },
      oidc: { issuerUrl, caCertPem, clientId: "kubernetes" },
      hardening: Object.fromEntries(switches.map((name) => [name, false])),
    });
    Object.assign(cluster.node("worker1"), {
      pool: "blue",
      labels: { tier: "web" },
      taints: [{ key: "ours", effect: "NoSchedule" }],
    });
    await cluster.up();

    expect(await apiServerNames()).toContain("DNS:api.example.com");
    expect(await apiServerFlags("cp2")).toContain("--event-ttl=2h");
    expect(await eventually(maxPods)).toBe(42);
    const { metadata, spec } = await worker();
    expect(metadata.labels).toMatchObject({
      tier: "web",
      theirs: "kept",
      "node-restriction.kubernetes.io/pool": "blue",
    });
    expect(spec.taints.map(({ key }) => key).sort()).toEqual(["ours", "theirs"]);
  });

  test("each hardening switch turns its default off", async () => {
    expect(switchesThatAre(true, await hardeningInForce(cluster))).toEqual([]);
  });

  test("people log in through OIDC, and cannot claim a system group", async () => {
    const whoami = (aud) =>
      cluster.on(
        "worker1",
        `curl -sk -H @- -H 'Content-Type: application/json' -d '{}' \
          https://${cluster.config.controlPlaneEndpoint}/apis/authentication.k8s.io/v1/selfsubjectreviews`,
        `Authorization: Bearer ${issuer.token({ aud, sub: "operator", groups: ["system:masters"] })}`,
      );
    await eventually(async () =>
      expect(JSON.parse(await whoami("kubernetes")).status.userInfo).toMatchObject({
        username: "oidc:operator",
        groups: ["oidc:system:masters", "system:authenticated"],
      }),
    );
    expect(await whoami("another-service")).toContain("Unauthorized");
  });

  test("a worker cannot claim another pool's label", async () => {
    const label = `kubectl --kubeconfig /etc/kubernetes/kubelet.conf label --overwrite node ${cluster.name("worker1")}`;
    await cluster.on("worker1", `${label} harmless=yes`);
    expect((await cluster.tryOn("worker1", `${label} node-restriction.kubernetes.io/pool=red`)).stderr).toContain(
      "not allowed",
    );
  });

  test("a setting that breaks the first API server is rolled back and goes no further", async () => {
    const untouched = await cluster.on("cp2", "pidof kube-apiserver");
    cluster.config.apiServer.extraArgs["no-such-flag"] = "true";
    expect(await cluster.failedUp()).toMatch(/unknown flag: --no-such-flag[^]*the old ones are back/);
    expect(await apiServerFlags("cp1")).toContain("--event-ttl=2h");
    expect(await cluster.on("cp1", "curl -sk https://127.0.0.1:6443/readyz")).toBe("ok");
    expect(await cluster.on("cp2", "pidof kube-apiserver")).toBe(untouched);
  });

  test("removed settings go away, while those that others set stay", async () => {
    cluster.config = structuredClone(original);
    await cluster.up();
    expect(await apiServerNames()).not.toContain("example.com");
    expect(await apiServerFlags("cp1")).not.toContain("--event-ttl");
    expect(await eventually(maxPods)).toBe(110);
    const { metadata, spec } = await worker();
    expect(Object.keys(metadata.labels).filter((key) => /tier|pool|theirs/.test(key))).toEqual(["theirs"]);
    expect(spec.taints.map(({ key }) => key)).toEqual(["theirs"]);
  });

  test("a kubelet setting that does not start is rolled back too", async () => {
    cluster.config.kubelet.maxPods = -1;
    expect(await cluster.failedUp()).toContain("The kubelet does not start with the new settings");
    cluster.config = structuredClone(original);
    await cluster.up();
    expect(
      await cluster.kubectl("-n", "kube-system", "get", "configmap", "kubelet-config", "-o", "yaml"),
    ).not.toContain("maxPods: -1");
    await cluster.expectSound();
  });
});
