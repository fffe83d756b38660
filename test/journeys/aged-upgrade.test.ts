import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startMirror, testImage } from "../../lab";
import { ApiClient } from "../support/api-client";
import { brief, describeInLab, eventually, TestCluster } from "../support/cluster";
import { etcdMembers, servedCertificate, storedSecret } from "../support/inspect";
import { hasEnded } from "../support/interruptions";
import { startWeb, untilWebAnswers, whileCallingApi, whileProbing } from "../support/probing";
import { ageCertificates } from "../support/renewal";
import { restoreOnto } from "../support/restore";
import { secret, secretValue } from "../support/workloads";

const controlPlanes = ["cp1", "cp2", "cp3"];
const workers = ["worker1", "worker2"];

// With an empty cache, the lab first compiles containerd, CoreDNS and etcd.
jest.setTimeout(60 * 60_000);

describeInLab("a cluster that lives from 1.32 to 1.34, on containerd 2 and kubeadm's own etcd and CoreDNS", () => {
  let cluster, mirror, backupFile, backedUp;
  /** The UID of every object so far, by kind and name. */
  let objects: Record<string, string> = {};

  const nodeFacts = async (read) => [...new Set((await cluster.get("nodes")).items.map(({ status }) => read(status)))];
  const kubeletVersions = () => nodeFacts((status) => status.nodeInfo.kubeletVersion.slice(1, 7));
  const imageOf = (component) => `${cluster.config.imageRepository}/${component}`;
  const inEtcdPod = (...command: string[]) =>
    cluster.tryKubectl(["-n", "kube-system", "exec", `etcd-${cluster.name("cp1")}`, "--", ...command]);

  async function currentObjects() {
    const { items } = await cluster.get("secrets,configmaps,services,deployments,poddisruptionbudgets,nodes");
    return Object.fromEntries(items.map(({ kind, metadata }) => [`${kind}/${metadata.name}`, metadata.uid]));
  }

  /** No request to the Service or the API fails, no kubelet gets ahead of an API server, and no object is lost. */
  async function unnoticed(work) {
    const written = await whileCallingApi(cluster, "kept", () => whileProbing(cluster, "cp1", work));
    const now = await eventually(currentObjects);
    expect(written.filter((name) => !now[`ConfigMap/${name}`])).toEqual([]);
    expect(Object.keys(objects).filter((key) => now[key] !== objects[key])).toEqual([]);
    objects = now;
  }

  /** Both the member's own minor version and the one that the members have agreed on. */
  async function expectEtcd(minor, hosts = controlPlanes) {
    const ask = "cd /etc/kubernetes/pki/etcd; curl -fsS --cacert ca.crt --cert peer.crt --key peer.key";
    const version = expect.stringMatching(`^${minor}\\.`);
    for (const host of hosts) {
      await eventually(async () => {
        const reply = JSON.parse(await cluster.on(host, `${ask} https://127.0.0.1:2379/version`));
        expect(reply).toMatchObject({ etcdserver: version, etcdcluster: version });
        expect(await etcdMembers(cluster, host)).toEqual(hosts);
      });
    }
  }

  async function expectAsDeclared(hosts = controlPlanes) {
    const { kubernetesVersion, kubelet } = cluster.config;
    const api = new ApiClient(cluster);
    await eventually(async () => {
      expect(await cluster.readyNodes()).toEqual([...hosts, ...workers]);
      expect(await kubeletVersions()).toEqual([kubernetesVersion]);
      expect(await nodeFacts((status) => Number(status.capacity.pods))).toEqual([kubelet.maxPods ?? 110]);
      for (const server of api.servers)
        expect((await api.at(server, "/version")).gitVersion).toContain(kubernetesVersion);
      const { spec } = await cluster.get("-n", "kube-system", "daemonset", "kube-proxy");
      expect(spec.template.spec.containers[0].image).toBe(imageOf(`kube-proxy:v${kubernetesVersion}`));
      await cluster.kubectl("exec", "deployment/web", "--", "wget", "-qO-", "-T3", "http://web");
    }, 300);
    expect(await secretValue(cluster, "kept")).toBe("through it all");
  }

  beforeAll(async () => {
    mirror = await startMirror(["1.32.3", "1.33.4", "1.34.3"], { current: true });
    const config = { ...mirror.settings, kubernetesVersion: "1.32.3" };
    const boot = { current: true, kubernetesVersion: "1.32.3" };
    cluster = await TestCluster.create("aged", [...controlPlanes, ...workers], config, boot);
    backupFile = path.join(cluster.stack.dir, "backup.tgz");
    fs.rmSync(backupFile, { force: true });
  });
  afterAll(async () => {
    await cluster?.dispose();
    await mirror?.stop();
  });

  test("it is built at 1.32, with etcd 3.5", async () => {
    await cluster.up();
    await cluster.apply(secret("kept", "through it all"));
    await startWeb(cluster, "cp1");
    await expectAsDeclared();
    await expectEtcd("3.5");
    expect(await nodeFacts((status) => status.nodeInfo.containerRuntimeVersion)).toEqual([
      expect.stringMatching(/^containerd:\/\/2\./),
    ]);
    objects = await currentObjects();
  });

  test("a kubelet edit and a renewal go unnoticed", async () => {
    const ports = [
      ...controlPlanes.map((host) => [host, 6443]),
      ...[...controlPlanes, ...workers].map((host) => [host, 10250]),
    ];
    const served = () =>
      Promise.all(ports.map(async ([host, port]) => (await servedCertificate(cluster.node(host).address, port)).raw));
    const before = await served();
    cluster.config.kubelet.maxPods = 60;
    await ageCertificates(cluster);
    await unnoticed(() => cluster.up());
    const after = await eventually(served);
    expect(ports.filter((_, index) => after[index].equals(before[index]))).toEqual([]);
    await expectAsDeclared();
  });

  test("so does an upgrade to 1.33 with a key rotation and another kubelet edit", async () => {
    Object.assign(cluster.config, { kubernetesVersion: "1.33.4", encryptionKey: 2 });
    cluster.config.kubelet.maxPods = 70;
    await unnoticed(() => cluster.up());
    await expectAsDeclared();
    expect(await storedSecret(cluster, "cp2", "kept")).toMatch(/^k8s:enc:secretbox:v1:key2:/);
  });

  test("a backup is taken from etcd 3.5, whose image has no etcdutl", async () => {
    await expectEtcd("3.5");
    await eventually(async () => expect(await inEtcdPod("etcdctl", "version")).toMatchObject({ exitCode: 0 }));
    expect((await inEtcdPod("etcdutl", "version")).all).toContain("executable file not found");
    backedUp = await currentObjects();
    expect(await cluster.bulkhead("backup", backupFile)).toMatchObject({ exitCode: 0 });
    await cluster.apply(secret("after-the-backup"));
  });

  test("an upgrade to 1.34 that fails on the last control plane leaves every etcd up, on 3.6", async () => {
    const etcdHasMoved = async (host) =>
      (await cluster.tryOn(host, "grep -q 'image: .*/etcd:3.6' /etc/kubernetes/manifests/etcd.yaml")).exitCode === 0;
    cluster.config.kubernetesVersion = "1.34.3";
    await unnoticed(async () => {
      const up = cluster.tryUp();
      // Any sooner, and the step's pull would mend the image. The scheduler's turn is three static pods away.
      while (!hasEnded(up) && !(await etcdHasMoved("cp3"))) await sleep(1000);
      await cluster.on("cp3", `ctr -n k8s.io images tag --force ${testImage} ${imageOf("kube-scheduler:v1.34.3")}`);
      const { exitCode, all } = await up;
      expect(brief(all)).toMatch(new RegExp(`${cluster.name("cp3")}: .*kube-scheduler`));
      expect(exitCode).not.toBe(0);
      await expectEtcd("3.6");
    });
    await cluster.on("cp3", "grep -q 'image: .*/kube-scheduler:v1.33.4' /etc/kubernetes/manifests/kube-scheduler.yaml");
    await eventually(() => cluster.on("cp3", "curl -fsk https://127.0.0.1:{6443/readyz,10259/livez} --fail-early"));
    expect(await kubeletVersions()).toEqual(["1.33.4"]);
    expect(await cluster.readyNodes()).toEqual([...controlPlanes, ...workers]);
  });

  test("going back to 1.33 is refused at preview, with the way forward", async () => {
    const refusal = await cluster.refusal((config) => (config.kubernetesVersion = "1.33.4"));
    expect(refusal).toMatch(/kubernetesVersion: .*1\.34\.3/);
  });

  test("with the bad image gone, the upgrade finishes unnoticed", async () => {
    await cluster.on("cp3", `ctr -n k8s.io images rm ${imageOf("kube-scheduler:v1.34.3")}`);
    await unnoticed(() => cluster.up());
    await expectAsDeclared();
    await expectEtcd("3.6");
    await cluster.expectSound();
  });

  test("the backup from 1.33 and etcd 3.5 restores on 1.34 and etcd 3.6", async () => {
    await restoreOnto(cluster, backupFile, ["cp4"]);
    await expectAsDeclared(["cp4"]);
    await expectEtcd("3.6", ["cp4"]);
    const now = await currentObjects();
    expect(Object.keys(backedUp).filter((key) => now[key] !== backedUp[key])).toEqual(
      controlPlanes.map((host) => `Node/${cluster.name(host)}`),
    );
    expect(Object.keys(now).filter((key) => !backedUp[key])).toEqual([`Node/${cluster.name("cp4")}`]);
    await untilWebAnswers(cluster, "cp4");
    await cluster.expectSound();
  });
});
