import http from "node:http";
import { labNetwork, startMirror } from "../../lab";
import { describeInLab, TestCluster } from "../support/cluster";
import { expectReach, serveOn } from "../support/workloads";

describeInLab("bare hosts, with mirrors behind an HTTP proxy", () => {
  let cluster, mirror, proxy;
  const proxied: string[] = [];

  beforeAll(async () => {
    mirror = await startMirror(["1.32.3"]);
    // Only the proxy knows this name, so nothing can go round it.
    const settings = JSON.parse(JSON.stringify(mirror.settings).replaceAll(labNetwork.gateway, "mirror.test"));
    proxy = http.createServer((request, response) => {
      const url = new URL(request.url!);
      if (url.hostname !== "mirror.test") return response.writeHead(403).end();
      proxied.push(url.pathname);
      url.hostname = labNetwork.gateway;
      const onward = http.request(url, { method: request.method, headers: request.headers }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
      );
      request.pipe(onward.on("error", () => response.destroy()));
    });
    cluster = await TestCluster.create(
      "bare",
      ["cp1", "worker1"],
      { ...settings, kubernetesVersion: "1.32.3" },
      { bare: true },
    );
    await new Promise((resolve) => proxy.listen(0, labNetwork.gateway, resolve));
    cluster.config.httpProxy = { url: `http://${labNetwork.gateway}:${proxy.address().port}` };
    cluster.node("cp1").taints = [];
  });
  afterAll(async () => {
    await cluster?.dispose();
    proxy?.close().closeAllConnections();
    await mirror?.stop();
  });

  test("a repository with another key is refused", async () => {
    expect((await cluster.tryOn("cp1", "command -v containerd kubeadm curl")).stdout).toBe("");
    const { packages } = cluster.config;
    cluster.config.packages = { ...packages, keyFingerprint: "0".repeat(40) };
    expect(await cluster.failedUp()).toContain(`The repository's key is ${packages.keyFingerprint}`);
    expect((await cluster.tryOn("cp1", "command -v kubeadm")).stdout).toBe("");
    cluster.config.packages = packages;
  });

  test("they become a cluster at the exact version, waiting out another apt", async () => {
    await cluster.on(
      "worker1",
      "systemd-run apt-get -o 'APT::Update::Pre-Invoke::=sleep 12' -o Dir::Etc::SourceList=/dev/null update",
    );
    await cluster.up();
    expect(await cluster.on("worker1", "kubelet --version; apt-mark showhold")).toMatch(
      /v1\.32\.3.*\nkubeadm\nkubectl\nkubelet/,
    );
    await serveOn(cluster, "cp1");
    await serveOn(cluster, "worker1");
    await expectReach(cluster, "worker1", "cp1");
    for (const part of ["containerd_", "kubeadm_", "/v2/kube-apiserver/"]) expect(proxied.join()).toContain(part);
    await cluster.expectSound();
  });
});
