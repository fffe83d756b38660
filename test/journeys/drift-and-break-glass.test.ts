import { X509Certificate } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import YAML from "yaml";
import { powerOff, powerOn } from "../../lab";
import { verdictOf } from "../support/breaches";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { sshKeyPair } from "../support/ssh-key-pair";

describeInLab("drift and break-glass", () => {
  let cluster: TestCluster;
  const manifest = "/etc/kubernetes/manifests/kube-apiserver.yaml";
  const asAdmin = (command: string) => cluster.on("cp1", `kubectl --kubeconfig /etc/kubernetes/admin.conf ${command}`);
  const verdictBecomes = (expected: object) =>
    eventually(async () => {
      const verdict = await verdictOf(cluster);
      expect(verdict).toMatchObject(expected);
      return verdict;
    });

  async function repair(value: string) {
    cluster.config.repair = value;
    await cluster.up();
    await cluster.expectSound();
  }

  beforeAll(async () => {
    cluster = await TestCluster.create("drift", ["cp1", "w1"], { authorizedKeys: { root: [sshKeyPair().publicKey] } });
    await cluster.up();
  });
  afterAll(() => cluster?.dispose());

  test("with no controller, verify tries a stand-in and leaves nothing of it", async () => {
    expect((await verdictBecomes({ exitCode: 0 })).said).toContain("a stand-in was tried");
    expect(await asAdmin("get secrets,roles,rolebindings -A -o name")).not.toContain("bulkhead-verify");
  });

  test("once the owner's kind exists, the blocking reference itself is tried", async () => {
    await cluster.apply({
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "kubeadmcontrolplanes.controlplane.cluster.x-k8s.io" },
      spec: {
        group: "controlplane.cluster.x-k8s.io",
        scope: "Namespaced",
        names: { kind: "KubeadmControlPlane", plural: "kubeadmcontrolplanes" },
        versions: [{ name: "v1beta2", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
      },
    });
    await verdictBecomes({ exitCode: 0, said: expect.not.stringContaining("access review") });
  });

  test("a key added by hand, an edited kubelet and a stray Node are reported, and one command puts them right", async () => {
    await cluster.on("w1", "cat >>/root/.ssh/authorized_keys", `${sshKeyPair().publicKey}\n`);
    await cluster.on(
      "w1",
      `sed -i '/^  anonymous:/,+1 s/false/true/; s/mode: Webhook/mode: AlwaysAllow/; $a readOnlyPort: 10255' /var/lib/kubelet/config.yaml
      systemctl restart kubelet`,
    );
    await cluster.apply({ apiVersion: "v1", kind: "Node", metadata: { name: "stray" } });

    const { said } = await verdictBecomes({
      exitCode: 1,
      failed: ["authorized-keys", "kubelet-callers", "host-drift", "node-drift"],
    });
    for (const words of [
      "1 key that",
      "serves anonymous",
      "any caller",
      "read-only port",
      "config.yaml changed",
      "not declared: stray",
    ]) {
      expect(said).toContain(words);
    }
    await repair("1");
  });

  test("a dead node is not a pass, and the rest is still checked", async () => {
    await powerOff(cluster.name("w1"));
    const { exitCode, notRun, checks } = await verdictOf(cluster);
    await powerOn(cluster.name("w1"));
    expect(exitCode).not.toBe(0);
    expect(notRun).toEqual(expect.arrayContaining(["kubelet-callers", "masters-files", "authorized-keys"]));
    for (const id of ["roster", "bootstrap-tokens", "owner-enforcement", "controller-rights"]) {
      expect(checks).toContainEqual(expect.objectContaining({ id, status: "pass" }));
    }
    await verdictBecomes({ exitCode: 0 });
  });

  test("break-glass gets into a cluster whose admin bindings were deleted, for a minute, and repairs it", async () => {
    await asAdmin("delete clusterrolebinding bulkhead:admins bulkhead:pulumi kubeadm:cluster-admins --wait=false");
    expect((await verdictBecomes({ exitCode: 1, failed: ["kubeconfig"] })).said).toContain(
      "adminKubeconfig.generation",
    );

    const file = path.join(cluster.stack.dir, "break-glass");
    const issued = await cluster.bulkhead("break-glass", "--minutes", "1", "--output", file);
    expect(issued).toMatchObject({ exitCode: 0 });
    expect(fs.statSync(file).mode & 0o777).toBe(0o600);
    const { user } = YAML.parse(fs.readFileSync(file, "utf8")).users[0];
    const { validFrom, validTo } = new X509Certificate(Buffer.from(user["client-certificate-data"], "base64"));
    expect(Math.round((Date.parse(validTo) - Date.parse(validFrom)) / 60_000)).toBe(2);
    const withGlassBroken = (...args: string[]) => cluster.tryKubectl(["--kubeconfig", file, ...args]);
    expect((await withGlassBroken("auth", "whoami")).all).toContain("system:masters");
    expect(
      await withGlassBroken("create", "clusterrolebinding", "bulkhead:admins", "--clusterrole=view", "--user=x"),
    ).toMatchObject({ exitCode: 0 });
    // The certificate has not ended yet, so a copy on a host would be found.
    expect((await verdictOf(cluster)).checks).toContainEqual(
      expect.objectContaining({ id: "masters-files", status: "pass" }),
    );
    expect((await cluster.bulkhead("break-glass", "--output", file)).all).toContain("exists");

    const repaired = async (how = "--repair") => (await cluster.bulkhead("break-glass", how)).stdout;
    expect(await repaired()).toMatch(
      /^kubeadm:cluster-admins: created\nbulkhead:admins: left broken.*\nbulkhead:pulumi: created$/,
    );
    await expect(cluster.kubectl("get", "nodes")).rejects.toThrow("Forbidden");
    expect(await repaired("--revive-kubeconfig")).toContain("bulkhead:admins: replaced");
    expect((await repaired()).match(/intact/g)).toHaveLength(3);
    await cluster.expectSound();
    await eventually(async () =>
      expect((await withGlassBroken("get", "nodes")).all).toMatch(/must be logged in|Unauthorized/),
    );
  });

  test("with the API server down, verify and --repair say so, and a backup still works", async () => {
    await cluster.on("cp1", `mv ${manifest} /root/`);
    const { said } = await verdictBecomes({
      notRun: expect.arrayContaining(["roster", "node-secrets", "kubelet-certificates"]),
    });
    expect(said).toContain("no answer");
    expect((await cluster.bulkhead("break-glass", "--repair")).all).toContain("API server does not answer");
    expect(await cluster.bulkhead("backup", cluster.stack.dir)).toMatchObject({ exitCode: 0 });

    await cluster.on("cp1", `cp /var/lib/bulkhead/last-good/manifests/kube-apiserver.yaml ${manifest}`);
    await verdictBecomes({ exitCode: 0 });
    await cluster.expectSound();
  });

  test("an API server that has lost its guards is caught at each of them, and repaired", async () => {
    await cluster.on(
      "cp1",
      `sed '/--enable-admission-plugins/d; /--kubelet-certificate-authority/d' ${manifest} >/root/edited; mv /root/edited ${manifest}`,
    );
    await verdictBecomes({
      failed: ["node-restriction", "owner-enforcement", "kubelet-certificates", "host-drift"],
      notRun: [],
    });
    await repair("2");
  });
});
