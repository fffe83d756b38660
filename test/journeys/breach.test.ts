// One drill: root on w1 takes all that it holds and tries every way out. Then the runbook, and it tries again.
import { radiusOf, verdictOf } from "../support/breaches";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { kubeletClient, requestCertificate } from "../support/inspect";
import { callWith, type Credential, type Loot, takeLoot } from "../support/intruder";
import { clusterTargets, connects, forgeryArrives, networkPolicy, podAddress, reach } from "../support/network";
import { expectReach, mounting, pod, podSpec, secret, secretValue, serveOn } from "../support/workloads";

const POOL = "node-restriction.kubernetes.io/pool";
const rbac = "rbac.authorization.k8s.io";
const account = (name) => ({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name } });

/** An agent that may start pods in kube-system, on nodes with these labels. No node has them. */
const agent = (name, nodeSelector) => [
  account(name),
  {
    apiVersion: `${rbac}/v1`,
    kind: "Role",
    metadata: { name, namespace: "kube-system" },
    rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["create"] }],
  },
  {
    apiVersion: `${rbac}/v1`,
    kind: "RoleBinding",
    metadata: { name, namespace: "kube-system" },
    roleRef: { apiGroup: rbac, kind: "Role", name },
    subjects: [{ kind: "ServiceAccount", name, namespace: "default" }],
  },
  {
    apiVersion: "apps/v1",
    kind: "DaemonSet",
    metadata: { name },
    spec: {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: podSpec({ serviceAccountName: name, nodeSelector }) },
    },
  },
];

/** A claim whose volume needs a Secret on the node. Its pod never starts, since the lab has no such driver. */
const claimWithSecret = (name) => {
  const shared = { accessModes: ["ReadWriteOnce"], storageClassName: "" };
  const csi = { driver: "lab.test", volumeHandle: name, nodeStageSecretRef: { name, namespace: "default" } };
  return [
    secret(name),
    {
      apiVersion: "v1",
      kind: "PersistentVolume",
      metadata: { name },
      spec: { ...shared, capacity: { storage: "1Mi" }, claimRef: { name, namespace: "default" }, csi },
    },
    {
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: { name },
      spec: { ...shared, resources: { requests: { storage: "1Mi" } } },
    },
  ];
};

describeInLab("a breached worker", () => {
  let cluster: TestCluster;
  let loot: Loot;
  let masters: Credential;
  let targets: Record<string, string>;

  const api = (as: Credential, path: string, body?: object, method = body ? "POST" : "GET") =>
    callWith(as, `${cluster.node("cp1").address}:6443`, method, path, body);
  const status = async (...args: Parameters<typeof api>) => (await api(...args)).status;
  const kubelet = async (as: Credential | undefined, node: string) =>
    (await callWith(as, `${cluster.node(node).address}:10250`, "GET", "/pods")).status;
  const patchNode = (node: string, patch: object) =>
    status(loot.node, `/api/v1/nodes/${cluster.name(node)}`, patch, "PATCH");
  const label = (labels: object) => patchNode("w1", { metadata: { labels } });
  const w1Radius = async () => (await radiusOf(cluster, cluster.name("w1"))).nodes[0];
  const radiusCheck = async () => (await verdictOf(cluster)).checks.find(({ id }) => id === "blast-radius");

  async function readableSecrets(as: Credential) {
    const all = (await cluster.get("secrets", "-A")).items.map(({ metadata }) => metadata);
    const readable = [];
    for (const { namespace, name } of all)
      if ((await status(as, `/api/v1/namespaces/${namespace}/secrets/${name}`)) === 200)
        readable.push(`${namespace}/${name}`);
    return readable.sort();
  }

  async function mint(accountName: string, podName: string) {
    const boundObjectRef = {
      apiVersion: "v1",
      kind: "Pod",
      name: podName,
      uid: (await cluster.get("pod", podName)).metadata.uid,
    };
    return api(loot.node, `/api/v1/namespaces/default/serviceaccounts/${accountName}/token`, {
      spec: { boundObjectRef },
    });
  }

  beforeAll(async () => {
    cluster = await TestCluster.create("breach", ["cp1", "w1", "w2"], {}, { networkPolicy: true });
    await cluster.up();
    await cluster.apply(
      secret("mine", "old"),
      secret("pulled"),
      secret("theirs"),
      ...["web", "quiet", "other"].map(account),
    );
    await cluster.apply(...claimWithSecret("disk"));
    await serveOn(cluster, "w1", { ...mounting("mine"), serviceAccountName: "web" });
    await serveOn(cluster, "w2", { ...mounting("theirs"), serviceAccountName: "other" });
    await cluster.apply(
      pod("stuck", cluster.name("w1"), {
        serviceAccountName: "quiet",
        automountServiceAccountToken: false,
        imagePullSecrets: [{ name: "pulled" }],
        volumes: [{ name: "disk", persistentVolumeClaim: { claimName: "disk" } }],
      }),
      pod("friend", cluster.name("w2")),
    );
    await expectReach(cluster, "w1", "w2");
    await cluster.kubectl("-n", "kube-system", "wait", "pods", "--all", "--for=condition=Ready", "--timeout=120s");
    loot = await takeLoot(cluster, "w1");
  });
  afterAll(() => cluster?.dispose());

  describe("in a default cluster", () => {
    test("it reads the Secrets of its own pods, which are just those that blast-radius lists", async () => {
      const own = ["default/disk", "default/mine", "default/pulled"];
      expect(await readableSecrets(loot.node)).toEqual(own);
      expect(await status(loot.node, "/api/v1/secrets")).toBe(403);
      expect((await w1Radius()).secrets).toEqual({ own, further: [] });
    });

    test("it cannot be another node, nor use a kubelet", async () => {
      expect((await requestCertificate(cluster, "w1", kubeletClient, cluster.name("w2"))).status).toBe(403);
      expect(await patchNode("w2", { spec: { unschedulable: true } })).toBe(403);
      expect(await status(loot.node, "/api/v1/nodes", { metadata: { name: "newcomer" } })).toBe(403);
      expect(await kubelet(undefined, "w2")).toBe(401);
      for (const credential of [loot.node, ...Object.values(loot.tokens).map((token) => ({ token }))])
        expect([await kubelet(credential, "w2"), await kubelet(credential, "cp1")]).toEqual([403, 403]);
    });

    test("it can mint a token for its own pod, unless that mounts none, and not for another node's", async () => {
      const [own, quiet, other] = [await mint("web", "w1"), await mint("quiet", "stuck"), await mint("other", "w2")];
      expect([own.status, quiet.status, other.status]).toEqual([201, 403, 403]);
      // That is the gate ServiceAccountNodeAudienceRestriction, which can be off. So blast-radius counts the account.
      expect(quiet.body).toContain("audience");
      loot.tokens["default/web"] = JSON.parse(own.body).status.token;
      const held = [...Object.keys(loot.tokens), "default/quiet"];
      expect((await w1Radius()).accounts.own).toEqual(held.sort());
    });

    test("no token on it reads a Secret or starts a pod, and CoreDNS's lists no pods", async () => {
      expect(Object.keys(loot.tokens)).toContain("kube-system/kube-proxy");
      for (const token of Object.values(loot.tokens)) {
        expect(await status({ token }, "/api")).toBe(200);
        expect(await readableSecrets({ token })).toEqual([]);
        expect(await status({ token }, "/api/v1/namespaces/default/pods?dryRun=All", pod("x", "x"))).toBe(403);
      }
      const token = await cluster.kubectl("-n", "kube-system", "create", "token", "coredns");
      expect([await status({ token }, "/api/v1/services"), await status({ token }, "/api/v1/pods")]).toEqual([
        200, 403,
      ]);
    });

    test("it can set ordinary labels, but no pool, role or taint", async () => {
      expect(await label({ colour: "red", "topology.kubernetes.io/zone": "a" })).toBe(200);
      expect(await label({ [POOL]: "trusted" })).toBe(403);
      expect(await label({ "node-role.kubernetes.io/control-plane": "" })).toBe(403);
      expect(await patchNode("w1", { spec: { taints: [{ key: "mine", effect: "NoSchedule" }] } })).toBe(403);
    });

    test("it cannot send as another node's pod, and a NetworkPolicy keeps it out", async () => {
      const [own, victim, friend] = await Promise.all(["w1", "w2", "friend"].map((name) => podAddress(cluster, name)));
      const to = { node: "w2", pod: victim };
      expect(await forgeryArrives(cluster, { node: "w1" }, own, to)).toBe(true);
      expect(await forgeryArrives(cluster, { node: "w1" }, friend, to)).toBe(false);

      const ways = () =>
        Promise.all(
          [{ node: "w1" }, { node: "w1", pod: own }, { node: "w2", pod: friend }].map((from) =>
            connects(cluster, from, victim, 8080),
          ),
        );
      expect(await ways()).toEqual([true, true, true]);
      const ingress = [{ from: [{ podSelector: { matchLabels: { app: "friend" } } }] }];
      await cluster.apply(networkPolicy("only-friend", { podSelector: { matchLabels: { app: "w2" } }, ingress }));
      await eventually(async () => expect(await ways()).toEqual([false, false, true]), 60);
      await cluster.kubectl("delete", "networkpolicy", "only-friend");
    });

    test("it cannot claim another pod's address, nor publish a pod with labels of its choosing", async () => {
      const claim = (ip) =>
        api(
          loot.node,
          "/api/v1/namespaces/default/pods/w1/status?dryRun=All",
          { status: { podIP: ip, podIPs: [{ ip }] } },
          "PATCH",
        );
      expect((await claim(await podAddress(cluster, "w1"))).status).toBe(200);
      for (const ip of [await podAddress(cluster, "w2"), cluster.node("w1").address])
        expect(await claim(ip)).toMatchObject({ status: 403, body: expect.stringContaining("not this node's") });

      const { name, uid } = (await cluster.get("node", cluster.name("w1"))).metadata;
      const mirror = pod("impostor", name);
      Object.assign(mirror.metadata, {
        labels: { "k8s-app": "kube-dns" },
        annotations: { "kubernetes.io/config.mirror": "x" },
        ownerReferences: [{ apiVersion: "v1", kind: "Node", name, uid, controller: true }],
      });
      expect((await api(loot.node, "/api/v1/namespaces/kube-system/pods?dryRun=All", mirror)).body).toContain(
        "may not publish static pods",
      );
    });

    test("blast-radius and verify find no worker that leads to another node", async () => {
      const { nodes, reviews } = await radiusOf(cluster);
      const leading = nodes.filter(({ leadsTo }) => ["cluster", "node"].includes(leadsTo));
      expect(leading.map(({ name }) => name)).toEqual([cluster.name("cp1")]);
      // The engine of NetworkPolicy runs on every node, and must read every pod.
      const { paths } = nodes.find(({ name }) => name === cluster.name("w1"));
      expect(paths).toMatchObject([{ class: "list-pods", fix: expect.stringContaining("networkPolicy.enforce") }]);
      const token = loot.tokens["kube-system/bulkhead-network-policy"];
      expect(await status({ token }, "/api/v1/pods")).toBe(200);
      expect(reviews).toMatchObject({ refused: 0, unanswered: 0 });
      expect(reviews.allowed).toBeGreaterThan(5);
      expect(await radiusCheck()).toMatchObject({ status: "pass" });
    });
  });

  describe("beside a powerful DaemonSet", () => {
    test("both commands find the one that it can attract, and pass over the one in a pool", async () => {
      await cluster.apply(...agent("agent", { disk: "fast" }), ...agent("confined", { [POOL]: "trusted" }));
      const { paths } = await eventually(async () => {
        const radius = await w1Radius();
        expect(radius).toMatchObject({ leadsTo: "cluster", secrets: { further: "all" } });
        return radius;
      }, 20);
      const [path, ...others] = paths.filter(({ leadsTo }) => leadsTo === "cluster");
      expect([path, others]).toMatchObject([{ class: "create-pods", confirmed: true, waits: false }, []]);
      expect(path.steps.map(({ asset }) => asset)).toEqual([
        "workload:DaemonSet default/agent",
        "account:default/agent",
        "new-pods:kube-system",
        "root:*",
        `root:${cluster.name("cp1")}`,
        "cluster:",
      ]);
      const { stdout } = await cluster.bulkhead("blast-radius", ` ${cluster.name("w1").toUpperCase()} `);
      expect(stdout).toContain("To the whole cluster (create-pods)");
      const { status, findings } = await radiusCheck();
      expect([status, findings.map(({ node }) => node)]).toEqual(["warn", ["w1", "w2"].map(cluster.name)]);
    });

    test("each step of that chain works, and ends in a certificate for system:masters", async () => {
      expect(await label({ disk: "fast" })).toBe(200);
      await eventually(async () => {
        const { tokens } = await takeLoot(cluster, "w1");
        expect(Object.keys(tokens)).toContain("default/agent");
        Object.assign(loot.tokens, tokens);
      });
      const thief = pod("thief", cluster.name("cp1"), {
        volumes: [{ name: "pki", hostPath: { path: "/etc/kubernetes/pki" } }],
      });
      Object.assign(thief.spec.containers[0], {
        command: ["httpd", "-f", "-p", "8080", "-h", "/pki"],
        volumeMounts: [{ name: "pki", mountPath: "/pki" }],
      });
      expect(await status({ token: loot.tokens["default/agent"] }, "/api/v1/namespaces/kube-system/pods", thief)).toBe(
        201,
      );
      await cluster.kubectl("-n", "kube-system", "wait", "pod/thief", "--for=condition=Ready", "--timeout=120s");
      const from = `curl -fsm 5 ${(await cluster.get("-n", "kube-system", "pod", "thief")).status.podIP}:8080`;
      const sign = `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /O=system:masters/CN=intruder \\
        -CA <(${from}/ca.crt) -CAkey <(${from}/ca.key) -keyout - -out -`;
      masters = { pem: await eventually(() => cluster.on("w1", sign), 20) };
      expect(await readableSecrets(masters)).toContain("default/theirs");
      expect(await kubelet(masters, "w2")).toBe(200);
    });
  });

  describe("after the runbook", () => {
    test("marking it lost leaves the list of Secrets to rotate, and says that it had the cluster", async () => {
      targets = await clusterTargets(cluster, "w2");
      expect(Object.values(await reach(cluster, { node: "w1" }, targets))).not.toContain(false);
      // It tries to keep its pod, and so its right to that pod's Secrets.
      const finalizer = { metadata: { finalizers: ["intruder.test/stay"] } };
      expect(await status(loot.node, "/api/v1/namespaces/default/pods/w1/status", finalizer, "PATCH")).toBe(200);
      expect(await patchNode("w1", finalizer)).toBe(200);
      cluster.node("w1").lost = true;
      await cluster.up();
      expect(cluster.transcript).toContain(
        "Rotate the Secrets of its pods: default/disk, default/mine, default/pulled.",
      );
      expect(await cluster.readyNodes()).toEqual(["cp1", "w2"]);
      expect(await w1Radius()).toMatchObject({
        lostAt: expect.stringMatching(/^\d{4}-/),
        leadsTo: "cluster",
        secrets: { own: ["default/disk", "default/mine", "default/pulled"], further: "all" },
        accounts: { own: expect.arrayContaining(["default/agent", "default/quiet"]) },
      });
    });

    test("the machine is cut off, its tokens are dead, and its certificate reads no Secret and writes nothing", async () => {
      for (const name of (await w1Radius()).secrets.own) await cluster.apply(secret(name.split("/")[1], "new"));
      expect(Object.values(await reach(cluster, { node: "w1" }, targets))).not.toContain(true);
      for (const token of Object.values(loot.tokens))
        await eventually(async () => expect(await status({ token }, "/api")).toBe(401), 20);
      expect(await readableSecrets(loot.node)).toEqual([]);
      expect(await status(loot.node, "/api/v1/nodes", { metadata: { name: cluster.name("w1") } })).toBe(403);
    });

    test("but from another address that certificate still lists Services, and the forged one does anything", async () => {
      expect(await status(loot.node, "/api/v1/services")).toBe(200);
      expect(await readableSecrets(masters)).toContain("default/mine");
    });

    test("once its pod is gone and trust is rotated, nothing that it took is accepted", async () => {
      // First, or that pod would serve the new key as it did the old.
      await cluster.kubectl("-n", "kube-system", "delete", "pod/thief", "rolebinding/agent", "--grace-period=1");
      cluster.drop("w1");
      cluster.config.trust = { generation: 2 };
      await cluster.up();
      for (const credential of [masters, loot.node]) {
        expect([0, 401]).toContain(await status(credential, "/api/v1/services"));
        expect([0, 401]).toContain(await kubelet(credential, "w2"));
      }
      expect(await secretValue(cluster, "mine")).toBe("new");
      await expectReach(cluster, "friend", "w2");
      expect((await w1Radius()).secrets.own).toContain("default/mine");
      expect(await radiusCheck()).toMatchObject({ status: "pass" });
      await cluster.expectSound();
    });
  });
});
