import http from "node:http";
import net from "node:net";
import { isInstalled } from "../../../lab/setup/machine";
import { startApiServer } from "../../../bench/api-server";
import { ResourceStack } from "../../support/stand-ins/resource-stack";
import { freePort, listen } from "../../support/stand-ins/ssh-server";

const provider = (kubeconfig: unknown, args: object = {}) => ({
  type: "kubernetes.Provider",
  args: { kubeconfig: { $secret: kubeconfig }, ...args },
});
const object = (kind: string, args: object, ...dependsOn: string[]) => ({
  type: `kubernetes.${/Role/.test(kind) ? "rbac" : "core"}.v1.${kind}`,
  args,
  options: { provider: "${provider}", dependsOn },
});

// etcd comes from conda-forge.
(isInstalled("micromamba") && process.platform === "linux" ? describe : describe.skip)("on a real API server", () => {
  let api: Awaited<ReturnType<typeof startApiServer>>;
  let stack: ResourceStack;
  const get = async (what: string) =>
    JSON.parse((await api.kubectl(`get ${what} -o json --show-managed-fields`)).stdout || "null");

  beforeAll(async () => void (api = await startApiServer()));
  afterAll(() => api.stop());
  beforeEach(async () => void (stack = await ResourceStack.open("kubernetes")));
  afterEach(() => stack.stack.remove());

  test("objects are applied, updated, replaced, refreshed and deleted", async () => {
    const named = (name: string) => ({ metadata: { name, namespace: "team" } });
    const version = (verb: string) => ({
      provider: provider(api.kubeconfig()),
      space: object("NamespacePatch", { metadata: { name: "team", labels: { owner: "pulumi" } } }),
      account: object("ServiceAccount", named("robot"), "${space}"),
      role: object("ClusterRole", {
        metadata: { name: "reader" },
        rules: [{ apiGroups: [""], resources: ["secrets"], verbs: [verb] }],
      }),
      binding: object(
        "RoleBinding",
        {
          ...named("robot"),
          roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "reader" },
          subjects: [{ kind: "ServiceAccount", name: "robot", namespace: "team" }],
        },
        "${space}",
      ),
      secret: object("Secret", { ...named("token"), stringData: { token: `hushhush-${verb}` } }, "${space}"),
      unnamed: object("ConfigMap", { data: { verb } }),
    });
    const robotMay = async (verb: string) =>
      (await api.kubectl(`auth can-i ${verb} secrets -n team --as system:serviceaccount:team:robot`)).stdout;

    await stack.plan(version("get"));
    expect(await get("clusterrole reader")).toBeNull();
    await stack.up(version("get"));
    expect([await robotMay("get"), await robotMay("list")]).toEqual(["yes", "no"]);
    expect((await get("clusterrole reader")).metadata.managedFields).toMatchObject([{ operation: "Apply" }]);
    expect((await stack.state()).unnamed.metadata).toMatchObject({
      namespace: "default",
      name: expect.stringMatching(/^unnamed-\w{8}$/),
    });
    expect(await stack.stateAsStored()).not.toMatch(/hushhush|aHVzaGh1c2g|client-key-data/);

    expect((await stack.plan(version("list"))).operations).toEqual({
      role: "update",
      secret: "delete-replaced create-replacement",
      unnamed: "create-replacement delete-replaced",
    });
    await stack.up(version("list"));
    expect([await robotMay("get"), await robotMay("list")]).toEqual(["no", "yes"]);

    await api.kubectl("delete serviceaccount robot -n team");
    await api.kubectl(
      'patch clusterrole reader --type json -p [{"op":"add","path":"/rules/0/verbs/-","value":"delete"}]',
    );
    await stack.stack.run(["refresh", "--yes", "--skip-preview"]);
    expect(await stack.errors(version("list"))).toMatchObject({
      role: expect.stringContaining('conflict with "kubectl-patch"'),
    });
    const forced = { ...version("list"), provider: provider(api.kubeconfig(), { enablePatchForce: true }) };
    expect((await stack.plan(forced)).operations).toEqual({ provider: "update", role: "update" });
    await stack.up(forced);
    expect(await robotMay("delete")).toBe("no");
    expect(await get("serviceaccount robot -n team")).not.toBeNull();

    expect((await stack.stack.run(["destroy", "--yes", "--skip-preview"])).exitCode).toBe(0);
    expect(await get("clusterrole reader")).toBeNull();
    const { metadata } = await get("namespace team");
    expect([metadata.labels.owner, metadata.deletionTimestamp]).toEqual([undefined, undefined]);
  });

  test("a create does not adopt, and a proxy URL carries the requests", async () => {
    const tunnels: string[] = [];
    const proxy = http.createServer().on("connect", (request, socket) => {
      tunnels.push(request.url!);
      const target = net.connect(api.port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
      socket
        .on("error", () => target.destroy())
        .pipe(target)
        .on("error", () => socket.destroy())
        .pipe(socket);
    });
    const errors = await stack.errors({
      provider: provider(api.kubeconfig({ "proxy-url": `http://127.0.0.1:${await listen(proxy)}` })),
      taken: object("ClusterRole", { metadata: { name: "cluster-admin" } }),
      fresh: object("Namespace", { metadata: { name: "fresh" } }),
    });
    proxy.close();
    expect(errors.taken).toContain("already exists");
    expect(await get("namespace fresh")).not.toBeNull();
    expect(new Set(tunnels)).toEqual(new Set([`127.0.0.1:${api.port}`]));
  });

  test("an unreachable or unknown cluster passes a preview, and only clusterIdentifier spares its objects", async () => {
    const elsewhere = api.kubeconfig({ server: `https://127.0.0.1:${await freePort()}` });
    const at = (kubeconfig: string, args?: object) => ({
      key: { type: "tls.PrivateKey", args: { algorithm: kubeconfig.startsWith("$") ? "ED25519" : "ECDSA" } },
      provider: provider(kubeconfig, args),
      map: object("ConfigMap", { metadata: { name: "kept" } }),
    });
    const identified = { clusterIdentifier: "one" };
    await stack.up(at(api.kubeconfig(), identified));

    expect((await stack.plan(at(elsewhere))).operations.map).toContain("replace");
    expect((await stack.plan(at("${key.publicKeyPem}"))).operations.map).toContain("replace");
    expect((await stack.plan(at("${key.publicKeyPem}", identified))).operations.provider).toBe("update");

    await stack.up(at(elsewhere, identified));
    expect((await stack.errors({ provider: provider(elsewhere, identified) })).map).toContain("cluster is unreachable");
    await stack.up({ provider: provider(elsewhere, { ...identified, deleteUnreachable: true }) });
    expect((await stack.state()).map).toBeUndefined();
    expect(await get("configmap kept")).not.toBeNull();
  });
});
