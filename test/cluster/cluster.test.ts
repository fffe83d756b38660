import { createPublicKey } from "node:crypto";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { auditOf, writeLabInventory } from "../support/audit";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { expectHardened } from "../support/hardening";
import { callApi, kubeletClient, privateKeys, requestCertificate, spellingsOf, stateOf } from "../support/inspect";
import { expectReach, mounting, secret, serveOn } from "../support/workloads";
import { verifyChecks } from "./verify.checks";

const nodes = ["cp1", "worker1", "worker2"];

describeInLab("a cluster of three nodes", () => {
  let cluster;

  beforeAll(async () => {
    cluster = await TestCluster.create("test", nodes, { authorizedKeys: { root: [] }, controlPlaneController: {} });
    await cluster.up("--policy-pack", "policy");
    await cluster.apply(secret("worker1"), secret("worker2"));
    await serveOn(cluster, "worker1", mounting("worker1"));
    await serveOn(cluster, "worker2", mounting("worker2"));
  });
  afterAll(() => cluster?.dispose());

  test("nodes are Ready, pods reach Services by name, and logs and exec work", async () => {
    expect(await cluster.readyNodes()).toEqual(nodes);
    await expectReach(cluster, "worker1", "worker2");
    expect(await cluster.kubectl("logs", "worker2")).toBe("worker2");
  });

  test("it audits clean, as a cluster that Bulkhead knows nothing of", async () => {
    const inventory = writeLabInventory(path.join(cluster.stack.dir, "hosts.yaml"), cluster.config.nodes, { root: [] });
    const kubeconfig = ["--kubeconfig", cluster.kubeconfigFile];
    const { exitCode, said, report } = await auditOf(...kubeconfig, "--inventory", inventory, "--strict");
    expect([exitCode, said, report.checks.filter(({ status }) => status !== "pass")]).toEqual([0, "", []]);
    expect(await auditOf(...kubeconfig, "--allow-unchecked", "hosts", "--strict")).toMatchObject({ exitCode: 0 });
  });

  test("no two nodes share a key, and no kubelet uses one that Pulumi knows", async () => {
    const known = Object.values(await privateKeys(cluster));
    const own = await Promise.all(nodes.map((node) => cluster.on(node, `openssl pkey -in ${kubeletClient}`)));
    const publicKeys = [...known, ...own].map((pem) => createPublicKey(pem).export({ type: "spki", format: "pem" }));
    expect(new Set(publicKeys).size).toBe(known.length + nodes.length);
  });

  test("a worker is sent its own two keys and no other", async () => {
    const steps = (await stateOf(cluster, "--show-secrets")).filter(
      ({ urn, inputs }) => urn.includes("worker1") && inputs?.stdin,
    );
    const sent = steps
      .map(({ inputs }) => gunzipSync(Buffer.from(JSON.parse(inputs.stdin.plaintext), "base64")))
      .join();
    const keys = Object.entries(await privateKeys(cluster));
    const found = keys.filter(([, pem]) => spellingsOf(pem).some((text) => sent.includes(text))).map(([name]) => name);
    expect(found.sort()).toEqual(["cluster-test-worker1-enrolment", "cluster-test-worker1-serving"]);
  });

  test("a worker reads its own pod's Secret and not another's", async () => {
    const read = (name) => callApi(cluster, "worker1", kubeletClient, `/api/v1/namespaces/default/secrets/${name}`);
    expect((await read("worker1")).status).toBe(200);
    expect((await read("worker2")).status).toBe(403);
  });

  test("a worker can ask for a certificate in its own name only", async () => {
    expect((await requestCertificate(cluster, "worker1", kubeletClient, cluster.name("worker1"))).status).toBe(201);
    expect((await requestCertificate(cluster, "worker1", kubeletClient, cluster.name("cp1"))).status).toBe(403);
  });

  test("an undeclared node cannot register, even with a certificate from the CA", async () => {
    await cluster.on(
      "cp1",
      `cd /etc/kubernetes/pki; openssl req -x509 -newkey ed25519 -nodes -subj /O=system:nodes/CN=system:node:stranger \
        -CA ca.crt -CAkey ca.key -keyout - -out - >/tmp/stranger.pem`,
    );
    const reply = await callApi(cluster, "cp1", "/tmp/stranger.pem", "/api/v1/nodes", {
      metadata: { name: "stranger" },
    });
    await cluster.on("cp1", "rm /tmp/stranger.pem");
    expect(reply).toMatchObject({ status: 403, body: expect.stringContaining("not in the roster") });
  });

  test("the kubelet refuses anonymous callers and other nodes", async () => {
    const kubelet = `${cluster.node("worker2").address}:10250`;
    expect((await callApi(cluster, "worker1", undefined, "/pods", undefined, kubelet)).status).toBe(401);
    expect((await callApi(cluster, "worker1", kubeletClient, "/pods", undefined, kubelet)).status).toBe(403);
  });

  test("the API server's kubelet client has the kubelet API and nothing more", async () => {
    const client =
      "<(cat /etc/kubernetes/pki/apiserver-kubelet-client.crt) --key /etc/kubernetes/pki/apiserver-kubelet-client.key";
    expect((await callApi(cluster, "cp1", client, "/pods", undefined, "127.0.0.1:10250")).status).toBe(200);
    expect((await callApi(cluster, "cp1", client, "/api/v1/secrets")).status).toBe(403);
    expect(await cluster.on("cp1", "ls /etc/kubernetes")).not.toContain("super-admin");
  });

  test("the controller patches a blocking owner reference onto a Secret, but not without delete", async () => {
    const group = "controlplane.cluster.x-k8s.io";
    const crd = `kubeadmcontrolplanes.${group}`;
    await cluster.apply(secret("owned"), secret("unowned"), {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: crd, annotations: { "api-approved.kubernetes.io": "unapproved, for a test" } },
      spec: {
        group,
        scope: "Namespaced",
        names: { kind: "KubeadmControlPlane", plural: "kubeadmcontrolplanes" },
        versions: [{ name: "v1beta2", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
      },
    });
    const owner = {
      apiVersion: `${group}/v1beta2`,
      kind: "KubeadmControlPlane",
      name: "owner",
      uid: "1",
      blockOwnerDeletion: true,
    };
    const { namespace, name } = (await cluster.outputs()).inventory.controller;
    const patch = JSON.stringify({ metadata: { ownerReferences: [owner] } });
    const own = (target) =>
      cluster.kubectl("patch", "secret", target, "-p", patch, "--as", `system:serviceaccount:${namespace}:${name}`);
    await eventually(() => own("owned"));

    const role = await cluster.get("role", `bulkhead:${namespace}:${name}`);
    const setRules = (rules) => cluster.kubectl("patch", "role", role.metadata.name, "-p", JSON.stringify({ rules }));
    await setRules(role.rules.map((rule) => ({ ...rule, verbs: rule.verbs.filter((verb) => verb !== "delete") })));
    await expect(own("unowned")).rejects.toThrow("cannot set an ownerRef on a resource you can't delete");
    await setRules(role.rules);
  });

  test("the hardening defaults are in force", () => expectHardened(cluster));

  test("a second up runs nothing", async () => {
    expect(await cluster.up()).toEqual([]);
    await cluster.expectSound();
  });

  test("a changed pod range is refused at preview", async () => {
    const message = await cluster.refusal((config) => (config.podSubnet = "10.245.0.0/16"));
    expect(message).toContain("podSubnet: Fixed for the cluster's life, and it was built with 10.244.0.0/16");
  });

  verifyChecks(() => cluster);

  test("no private key is in Pulumi's output or unencrypted in state", async () => {
    const keys = [...Object.values(await privateKeys(cluster)), cluster.config.ssh.privateKey];
    const state = await stateOf(cluster);
    const visible = cluster.transcript + JSON.stringify(state);
    expect(keys.length).toBeGreaterThan(10);
    expect(visible).not.toContain("PRIVATE KEY");
    expect(
      keys
        .slice(0, -1)
        .flatMap(spellingsOf)
        .filter((text) => visible.includes(text)),
    ).toEqual([]);
    const payloads = state.filter(({ type }) => type === "command:remote:Command").map(({ inputs }) => inputs.stdin);
    expect(payloads.filter((payload) => !payload.ciphertext)).toEqual([]);
  });

  test("destroy resets the hosts, and a new cluster comes up on them", async () => {
    expect((await cluster.pulumi(["destroy", "--yes", "--skip-preview"])).exitCode).toBe(0);
    for (const node of nodes) {
      const leftovers =
        "find /etc/kubernetes /etc/bulkhead /var/lib/{etcd,kubelet} -type f 2>/dev/null; ctr -n k8s.io tasks ls -q";
      expect(await cluster.on(node, leftovers)).toBe("");
    }
    await cluster.up();
    await serveOn(cluster, "worker1");
    await serveOn(cluster, "worker2");
    await expectReach(cluster, "worker2", "worker1");
  });
});
