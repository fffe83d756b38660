// The azure stack under the real engine, on the stand-in for Azure. No host runs sshd.
import http from "node:http";
import { labNetwork, powerOff } from "../../lab";
import { ensureBridge } from "../../lab/network";
import { azureResources } from "../../lab/plugins/azure-native";
import { azureTestCluster, disposeOnAzure, machinesOnAzure as machines } from "../support/azure-cluster";
import { payloadsOnDisk } from "../support/azure-disk";
import { describeInLab, eventually, type TestCluster } from "../support/cluster";
import { pod } from "../support/workloads";

const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOxodD8bVzK4FTUP6eyjfNYuavsgbAYiCoJG97puwhH+ visitor";

describeInLab("a cluster on Azure", () => {
  let cluster: TestCluster;
  /** Listeners on the lab's gateway. The first plays the metadata service. */
  const listeners = [0, 1].map(() => http.createServer((_, response) => response.end("reached")));
  const [blocked, open] = listeners.map((server) => () => `${labNetwork.gateway}:${(server.address() as any).port}`);

  const keysOn = async (short: string) =>
    (await cluster.tryOn(short, "cat /root/.ssh/authorized_keys* /home/*/.ssh/authorized_keys*")).stdout;
  const fetchFrom = (name: string, target: string) =>
    cluster.kubectl("exec", name, "--", "sh", "-c", `timeout 3 wget -qO- http://${target}/ || echo unreached`);
  const workers = () => cluster.config.azure.pools["az-worker"];

  beforeAll(async () => {
    await ensureBridge();
    for (const server of listeners) await new Promise<void>((resolve) => server.listen(0, labNetwork.gateway, resolve));
    const pools = { "az-cp": { role: "control-plane", count: 1 }, "az-worker": { count: 1, labels: { tier: "web" } } };
    cluster = await azureTestCluster("az", { pools, metadataAddresses: [blocked()] });
    cluster.config.controlPlaneController = { secretNamespaces: ["default"] };
  });

  afterAll(async () => {
    listeners.forEach((server) => server.close());
    await disposeOnAzure(cluster);
  });

  test("comes up under the policy pack, behind its balancer, with no key and no sshd", async () => {
    await cluster.up("--policy-pack", "policy");
    expect(await cluster.kubectl("config", "view", "--minify", "-o", "jsonpath={..server}")).toBe(
      "https://10.213.0.196:6443",
    );
    expect(await cluster.readyNodes()).toEqual(["cp-1", "worker-1"]);
    expect(await cluster.kubectl("get", "nodes", "-o", "name", "-l", "tier=web")).toBe("node/az-worker-1");
    for (const short of ["cp-1", "worker-1"]) {
      expect([await keysOn(short), await cluster.on(short, "ss -Hltn sport 22")]).toEqual(["", ""]);
    }
    await cluster.expectSound();
  });

  test("pods reach each other by the route table and cannot reach the metadata service, also after a reboot", async () => {
    await eventually(() => cluster.apply(pod("here", cluster.name("worker-1")), pod("there", cluster.name("cp-1"))));
    const reach = async () => {
      const there = `${(await cluster.get("pod", "there")).status.podIP}:8080`;
      const answers = await Promise.all([there, open(), blocked()].map((target) => fetchFrom("here", target)));
      expect(answers).toEqual(["there", "reached", "unreached"]);
    };
    await eventually(reach);
    await cluster.tryOn("worker-1", "touch /run/before-reboot; systemctl reboot");
    await eventually(() => cluster.on("worker-1", "test ! -e /run/before-reboot"));
    await eventually(reach);
    expect(await cluster.on("worker-1", `curl -s http://${blocked()}/`)).toBe("reached");
  });

  test("a join that fails leaves no credential on the disk, and a plain `up` completes it", async () => {
    workers().count = 2;
    // The new VM has several steps to go before it joins, and by then kubeadm cannot write this file.
    const block = eventually(() => cluster.on("worker-2", "mkdir -p /var/lib/kubelet/config.yaml"));
    expect(await cluster.failedUp()).toMatch(/config\.yaml: is a directory[^]*kubeadm could not join/);
    await block;
    expect(azureResources("runCommand")).toEqual([]);
    expect(await payloadsOnDisk(cluster.name("worker-2"))).toEqual([]);
    await cluster.on("worker-2", "! ls -d /run/bulkhead && test ! -L /etc/kubernetes/bootstrap-kubelet.conf");

    expect(await cluster.pulumi(["refresh", "--yes", "--skip-preview"])).toMatchObject({ exitCode: 0 });
    await cluster.up();
    expect(await cluster.readyNodes()).toEqual(["cp-1", "worker-1", "worker-2"]);
    await cluster.expectCleanPreview();
  });

  test("loses a worker, and takes a key without replacing a VM", async () => {
    const { "az-worker-2": leaving, ...staying } = machines();
    expect(leaving).toBeDefined();
    workers().count = 1;
    cluster.config.authorizedKeys = { azureuser: [key] };
    await cluster.up();
    expect(machines()).toEqual(staying);
    expect(await cluster.kubectl("get", "nodes", "-o", "name")).toBe("node/az-cp-1\nnode/az-worker-1");
    expect([await keysOn("cp-1"), await keysOn("worker-1")]).toEqual([key, key]);
  });

  test("replaces a dead worker under a new name, and empties the key", async () => {
    const controlPlane = machines()["az-cp-1"];
    await powerOff(cluster.name("worker-1"));
    cluster.config.azure.lost = ["az-worker-1"];
    cluster.config.authorizedKeys = { azureuser: [] };
    await cluster.up();
    expect(machines()).toEqual({ "az-cp-1": controlPlane, "az-worker-3": expect.any(String) });
    expect(await cluster.readyNodes()).toEqual(["cp-1", "worker-3"]);
    expect([await keysOn("cp-1"), await cluster.on("cp-1", "id -un azureuser")]).toEqual(["", "azureuser"]);
    await cluster.expectSound();
    for (const short of ["cp-1", "worker-3"]) expect(await payloadsOnDisk(cluster.name(short))).toEqual([]);
    expect(cluster.transcript).not.toContain("PRIVATE KEY");
  });

  test("the only control plane takes a new size in two `up`s, behind a balancer that cannot speak its TLS", async () => {
    cluster.config.azure.pools["az-cp"].size = "Standard_D4s_v5";
    cluster.config.apiServer = { extraArgs: { "tls-min-version": "VersionTLS13" } };
    await cluster.up();
    expect(cluster.transcript).toContain("Run it again when this one has finished, for az-cp-1");
    expect(await eventually(() => cluster.readyNodes())).toEqual(["cp-1", "cp-2", "worker-3"]);
    await cluster.up();
    expect(await eventually(() => cluster.readyNodes())).toEqual(["cp-2", "worker-3"]);
    await cluster.expectSound();
  });

  test("a preview refuses a new region or zone", async () => {
    const moved = await cluster.refusal(({ azure }) => (azure.pools["az-cp"].zones = [1]));
    expect(moved).toMatch(/azure.pools.az-cp.zones: az-cp-2 was built with none.*add a control-plane pool/);
    expect(await cluster.refusal(({ azure }) => (azure.location = "eastus"))).toMatch(/azure.location: Fixed/);
  });

  test("is destroyed", async () => {
    expect(await cluster.pulumi(["destroy", "--yes", "--skip-preview"])).toMatchObject({ exitCode: 0 });
    expect([azureResources("resourceGroup"), machines()]).toEqual([[], {}]);
    await expect(cluster.on("cp-2", "true")).rejects.toThrow("no host");
  });
});
