// A cluster that the last release built takes today's code, and then Azure's real controllers, on the stand-in.
import { groupActions, networkActions } from "../../components/azure/plan/cloud-rights";
import { azureResources, changeSubscription, identityActivity, visit, visitor } from "../../lab/plugins/azure-native";
import { everything } from "../../lab/plugins/azure-native/store";
import { LabStack } from "../../lab/pulumi";
import { azureTestCluster, disposeOnAzure, machinesOnAzure } from "../support/azure-cluster";
import { payloadsOnDisk } from "../support/azure-disk";
import { brief, describeInLab, eventually, type TestCluster } from "../support/cluster";
import { unpackRelease } from "../support/release";
import { claim, deployment, podSpec, service, withVolume } from "../support/workloads";

describeInLab("load balancers and disks on Azure", () => {
  let cluster: TestCluster;
  let release;

  const identities = async () => ({
    machines: machinesOnAzure(),
    objects: (await cluster.get("nodes")).items.map(({ metadata }) => metadata.uid),
    kubelet: await cluster.on("worker-1", "systemctl show kubelet -p InvocationID; sha256sum /var/lib/kubelet/pki/*"),
  });
  const balanced = (name, more = {}, annotations = {}) => ({
    ...service("web"),
    metadata: { name, annotations },
    spec: { ...service("web").spec, type: "LoadBalancer", ...more },
  });
  const addressOf = (name) =>
    eventually(async () => (await cluster.get("service", name)).status.loadBalancer.ingress[0].ip);
  const fetchFrom = async (name) => visit(await addressOf(name));
  const inWeb = (script) => cluster.kubectl("exec", "deployment/web", "--", "sh", "-c", script);
  const holders = () => azureResources("disk").map(({ hidden }: any) => hidden.attachment?.host);
  const rules = () =>
    azureResources("securityRule")
      .filter(({ id }) => id.includes("cluster-services"))
      .map(({ inputs }) => inputs.securityRuleName)
      .sort();

  beforeAll(async () => {
    release = await unpackRelease();
    const pools = { "azc-cp": { role: "control-plane", count: 1, zones: [1] }, "azc-worker": { count: 1, zones: [2] } };
    cluster = await azureTestCluster("azc", { pools }, { boot: { azure: true } });
    // The release does not know this key.
    delete cluster.config.networkPolicy;
  });
  afterAll(async () => {
    release?.remove();
    await disposeOnAzure(cluster);
  });

  test("the release leaves Run Commands standing, and `verify` finds them", async () => {
    await LabStack.open(cluster.stack.name, { program: release.program });
    // It writes routes while the subnet is updating, and each try gets one of them further.
    for (let tries = 0; tries < 5 && (await cluster.tryUp()).all!.includes("RetryableError"); tries++);
    await cluster.up();
    expect(azureResources("runCommand").length).toBeGreaterThan(8);
    expect((await cluster.bulkhead("verify")).all).toMatch(/secrets can still be fetched from the Run Command/);
  });

  test("today's code deletes them, and neither rejoins nor restarts a node", async () => {
    const before = await identities();
    await LabStack.open(cluster.stack.name, { program: require.resolve("../../dist/stacks/index.js") });
    await cluster.up();
    expect([await identities(), azureResources("runCommand")]).toEqual([before, []]);
    expect(await payloadsOnDisk(cluster.name("worker-1"))).toEqual([]);
    await cluster.on("worker-1", "! systemctl is-active bulkhead-forget.timer");
    await cluster.expectSound();
  });

  test("a preview says what a role takes, and a Contributor's `up` changes nothing else", async () => {
    cluster.config.azure.cloudProvider = true;
    expect((await cluster.pulumi(["preview"])).all).toContain("needs Owner");
    changeSubscription({ role: "Contributor" });
    expect(await cluster.failedUp()).toContain("AuthorizationFailed");
    expect(azureResources("virtualMachine").map(({ inputs }) => inputs.identity)).toEqual([undefined, undefined]);
  });

  test("an Owner turns it on in place, and only the control plane gets a token", async () => {
    const before = await identities();
    changeSubscription({ role: "Owner" });
    await cluster.up("--policy-pack", "policy");
    expect(await identities()).toEqual(before);
    const token = "curl -s -H Metadata:true 'http://169.254.169.254/metadata/identity/oauth2/token' | jq -r 'keys[0]'";
    expect([await cluster.on("cp-1", token), await cluster.on("worker-1", token)]).toEqual(["access_token", "error"]);
    expect((await cluster.pulumi(["preview"])).all).not.toContain("needs Owner");
  });

  test("a claim gets a disk in its pod's zone, and Services get balancers", async () => {
    const web: any = deployment("web", 1);
    web.spec.template.spec = withVolume(podSpec(), "data");
    await cluster.apply(
      claim("data"),
      web,
      balanced("public"),
      balanced("local", { externalTrafficPolicy: "Local" }),
      balanced("elsewhere", { loadBalancerSourceRanges: ["198.51.100.0/24"] }),
      balanced(
        "internal",
        { loadBalancerSourceRanges: [`${visitor}/32`] },
        { "service.beta.kubernetes.io/azure-load-balancer-internal": "true" },
      ),
    );
    await cluster.kubectl("rollout", "status", "deployment/web", "--timeout=180s");
    expect(await inWeb("echo kept >/data/file; sync; grep -c '/data ext4' /proc/mounts")).toBe("1");
    expect([holders(), azureResources("disk")[0]!.inputs.zones]).toEqual([["azc-worker-1"], ["2"]]);
    for (const name of ["public", "local", "internal"])
      expect(await eventually(() => fetchFrom(name))).toMatch(/^web-/);
    await expect(fetchFrom("elsewhere")).rejects.toThrow(/timed out/i);
  });

  test("the worker's driver has no token, and `blast-radius` finds no way out", async () => {
    const { items } = await cluster.get("pods", "-n", "kube-system", "--field-selector", "spec.nodeName=azc-worker-1");
    const ofAzure = items.filter(({ metadata }) => metadata.name.startsWith("azure-"));
    expect(ofAzure.map(({ metadata }) => metadata.labels["k8s-app"])).toEqual(["azure-disk-node"]);
    expect(ofAzure[0].spec.volumes.filter((volume) => volume.projected || volume.secret)).toEqual([]);
    expect(await cluster.bulkhead("blast-radius", cluster.name("worker-1"))).toMatchObject({ exitCode: 0 });
  });

  test("new tags and rules, before and after a refresh, undo nothing of the controllers'", async () => {
    const before = rules();
    expect(before).toContainEqual(expect.stringContaining("k8s-azure-lb"));
    Object.assign(cluster.config.azure, { tags: { team: "a" }, sshRanges: ["10.9.0.0/16", "10.9.1.1"] });
    await cluster.up();
    expect([rules(), holders()]).toEqual([[...before, "allow-ssh"].sort(), ["azc-worker-1"]]);

    expect(await cluster.pulumi(["refresh", "--yes", "--skip-preview"])).toMatchObject({ exitCode: 0 });
    await cluster.expectCleanPreview();
    Object.assign(cluster.config.azure, { tags: {}, sshRanges: [] });
    await cluster.up();
    expect([rules(), holders()]).toEqual([before, ["azc-worker-1"]]);
    expect(await eventually(() => fetchFrom("public"))).toMatch(/^web-/);
  });

  test("the disk and the balancers follow the pod to a worker of a new size", async () => {
    cluster.config.azure.pools["azc-worker"].size = "Standard_D4s_v5";
    await cluster.up();
    expect(await eventually(() => inWeb("cat /data/file"), 240)).toBe("kept");
    expect(holders()).toEqual(["azc-worker-2"]);
    for (const name of ["public", "local"]) expect(await eventually(() => fetchFrom(name))).toMatch(/^web-/);
  });

  test("a claim grows", async () => {
    await cluster.kubectl("patch", "pvc", "data", "-p", '{"spec":{"resources":{"requests":{"storage":"2Gi"}}}}');
    await eventually(() => expect(azureResources("disk")[0]!.inputs.properties.diskSizeGB).toBe(2));
  });

  test("what is deleted in the cluster goes in Azure, and the role is what the controllers use", async () => {
    await cluster.apply(claim("brief"), {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "brief" },
      spec: withVolume(podSpec(), "brief"),
    });
    await cluster.kubectl("wait", "pod/brief", "--for=condition=Ready", "--timeout=120s");
    await cluster.kubectl(
      "delete",
      "pod/brief",
      "pvc/brief",
      "service/public",
      "service/local",
      "service/elsewhere",
      "--timeout=120s",
    );
    await eventually(() => expect([azureResources("disk").length, azureResources("serviceAddress")]).toEqual([1, []]));
    const { allowed, refused } = identityActivity();
    expect(refused).toEqual([]);
    expect([...groupActions, ...networkActions].filter((action) => !allowed.includes(action))).toEqual([
      // The SDK reads back what Azure wrote slowly, and the stand-in writes a pool at once.
      "Microsoft.Network/loadBalancers/backendAddressPools/read",
    ]);
    await cluster.expectSound();
  });

  test("turning it off takes the controllers and their rights away, and no disk", async () => {
    cluster.config.azure.cloudProvider = false;
    await cluster.up();
    expect(await cluster.kubectl("get", "-A", "-o", "name", "deployments,daemonsets,clusterroles")).not.toContain(
      "azure-",
    );
    const kinds = ["identity", "roleDefinition", "roleAssignment"] as const;
    expect([kinds.flatMap((kind) => azureResources(kind)), rules(), holders()]).toEqual([[], [], ["azc-worker-2"]]);
    await cluster.expectCleanPreview();
  });

  test("`destroy` leaves nothing, though a balancer holds the subnet and a disk is attached", async () => {
    expect([azureResources("serviceBalancer").length, holders()]).toEqual([1, ["azc-worker-2"]]);
    const { exitCode, all } = await cluster.pulumi(["destroy", "--yes", "--skip-preview"]);
    expect([exitCode, everything(), exitCode && brief(all)]).toEqual([0, [], 0]);
  });
});
