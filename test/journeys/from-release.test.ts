// The release promise: a cluster that the released commit built takes today's code with no disruption.
import fs from "node:fs";
import path from "node:path";
import { packageRoot } from "../../components/package-files";
import { execOnHost } from "../../lab";
import { LabStack } from "../../lab/pulumi";
import { debianParts } from "../../lab/systems/debian";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { stateOf } from "../support/inspect";
import { unpackRelease } from "../support/release";
import { restoreOnto } from "../support/restore";
import { sshKeyPair } from "../support/ssh-key-pair";
import { expectReach, mounting, secret, secretValue, serveOn } from "../support/workloads";

const nodes = ["cp1", "w1", "w2"];

describeInLab("a cluster from the last release", () => {
  let cluster: TestCluster;
  let release;
  let backup: string;
  let released;

  const eachNode = async (look) => Object.fromEntries(await Promise.all(nodes.map(async (n) => [n, await look(n)])));
  const lines = async (node, script) => (await cluster.on(node, `set -eo pipefail; ${script}`)).split("\n").sort();

  /** What would differ if anything had been replaced or restarted. */
  async function identities() {
    const keys = (await stateOf(cluster)).filter(({ type }) => type.startsWith("tls:"));
    const { items } = await cluster.get("nodes,pods", "--all-namespaces");
    return {
      keys: Object.fromEntries(keys.map(({ urn, id }) => [urn, id])),
      kubeconfig: (await cluster.outputs()).kubeconfig,
      clusterId: (await cluster.outputs()).inventory.clusterId,
      objects: items.map(({ metadata, status }) => ({
        name: metadata.name,
        uid: metadata.uid,
        containers: status.containerStatuses?.map(({ containerID, restartCount }) => ({ containerID, restartCount })),
      })),
      hosts: await eachNode(async (node) => ({
        services: await lines(
          node,
          "for unit in kubelet containerd bulkhead-api ssh; do echo $unit $(systemctl show $unit -p MainPID,InvocationID); done",
        ),
        // Each container's id and process id, with those of the sandboxes.
        tasks: await lines(node, "ctr -n k8s.io tasks list | awk '$3 == \"RUNNING\" { print $1, $2 }'"),
        keyFiles: await lines(
          node,
          "find /etc/kubernetes/pki /var/lib/kubelet/pki /root/.ssh -type f -exec sha256sum {} +",
        ),
      })),
    };
  }

  /** The release's backup needs etcdutl, which etcd's own images have and the lab's lacks. */
  async function giveEtcdutl() {
    const input = fs.readFileSync(path.join(await debianParts(), "usr/bin/etcdutl"));
    const install = "cd /proc/$(pgrep -x etcd)/root && cat >usr/local/bin/etcdutl && chmod 755 usr/local/bin/etcdutl";
    expect(await execOnHost(cluster.name("cp1"), ["bash", "-c", install], { input })).toMatchObject({ exitCode: 0 });
  }

  beforeAll(async () => {
    release = await unpackRelease();
    cluster = await TestCluster.create("release", nodes, { authorizedKeys: { root: [sshKeyPair().publicKey] } });
    // The release does not know this key. Its clusters have no engine until they ask for one.
    delete cluster.config.networkPolicy;
    backup = path.join(cluster.stack.dir, "released.tgz");
  });
  afterAll(async () => {
    release?.remove();
    await cluster?.dispose();
  });

  test("the release builds it, runs a workload and backs it up", async () => {
    await LabStack.open(cluster.stack.name, { program: release.program });
    await cluster.up();
    await cluster.apply(secret("kept", "remembered"));
    await serveOn(cluster, "w1", mounting("kept"));
    await serveOn(cluster, "w2");
    await cluster.kubectl("wait", "pods", "--all", "--all-namespaces", "--for=condition=Ready", "--timeout=180s");
    await expectReach(cluster, "w1", "w2");

    await giveEtcdutl();
    expect(await release.bulkhead(cluster.stack, "backup", backup, "--force")).toMatchObject({ exitCode: 0 });
    released = await identities();
    // Four static pods and kube-proxy, each with its sandbox.
    expect(released.hosts.cp1.tasks.length).toBeGreaterThanOrEqual(10);
    expect(released.hosts.w1.services).toEqual(Array(4).fill(expect.stringMatching(/MainPID=[1-9]/)));
  });

  test("today's up replaces nothing and restarts nothing", async () => {
    await LabStack.open(cluster.stack.name, { program: path.join(packageRoot, "dist/stacks/index.js") });
    const steps = await cluster.up();
    expect(steps.filter((step) => /found|reset/.test(step))).toEqual([]);
    // The old resource's delete script has run, and has left the keys alone.
    expect(steps).toContain("w1-keys-root");
    expect(await identities()).toEqual(released);
    expect(cluster.transcript).toContain("NetworkPolicy objects do nothing in this cluster");
    expect(await cluster.on("w1", "nft list ruleset")).not.toContain("chain sources");
    expect(await cluster.readyNodes()).toEqual(nodes);
    expect(await secretValue(cluster, "kept")).toBe("remembered");
    await expectReach(cluster, "w2", "w1");
  });

  test("verify passes, and a second up changes nothing", async () => {
    await eventually(async () => expect(await cluster.bulkhead("verify")).toMatchObject({ exitCode: 0 }), 45);
    expect(await cluster.up("--expect-no-changes")).toEqual([]);
    // A kubelet acts on a changed file a little later than the step that wrote it.
    expect(await identities()).toEqual(released);
  });

  test("going back to the release would delete nothing that resets a host", async () => {
    await LabStack.open(cluster.stack.name, { program: release.program });
    const { exitCode, all } = await cluster.pulumi(["preview"]);
    await LabStack.open(cluster.stack.name, { program: path.join(packageRoot, "dist/stacks/index.js") });
    expect(exitCode).toBe(0);
    expect(all).toContain("w1-prepare update");
    expect(all).not.toMatch(/-prepare (delete|replace)/);
  });

  test("the release's backup restores on a new control plane", async () => {
    await cluster.kubectl("delete", "secret", "kept");
    await restoreOnto(cluster, backup, ["cp2"]);
    await eventually(async () => expect(await cluster.readyNodes()).toEqual(["cp2", "w1", "w2"]));
    expect(await secretValue(cluster, "kept")).toBe("remembered");
    await expectReach(cluster, "w1", "w2");
    await cluster.expectSound();
  });

  test("a worker that the release built is still wiped when it is removed", async () => {
    cluster.drop("w2");
    expect(await cluster.up()).toEqual(expect.arrayContaining(["w2-keys", "w2-reset"]));
    const left =
      "find /etc/kubernetes /etc/bulkhead /usr/local/lib/bulkhead -type f 2>/dev/null; cat /root/.ssh/authorized_keys";
    expect(await cluster.on("w2", left)).toBe("");
  });
});
