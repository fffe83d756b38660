import { json } from "node:stream/consumers";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { serveHttps } from "../support/https-server";
import { filesHolding, flagsOf, stateOf } from "../support/inspect";
import { pod, podSpec } from "../support/workloads";

const token = "collector-5be1c09d";
const schedulerConfig = (schedulerName) =>
  [
    "apiVersion: kubescheduler.config.k8s.io/v1",
    "kind: KubeSchedulerConfiguration",
    "clientConnection: { kubeconfig: /etc/kubernetes/scheduler.conf }",
    `profiles: [{ schedulerName: default-scheduler }, { schedulerName: ${schedulerName} }] # $(not run) it's text`,
  ].join("\r\n");

describeInLab("files, volumes, flags and an audit trail for the control plane", () => {
  let cluster, collector, original;
  const events: any[] = [];
  const pidOf = (program) => cluster.on("cp1", `pidof ${program}`);

  async function expectScheduledBy(schedulerName) {
    await cluster.apply({ ...pod(schedulerName, undefined), spec: podSpec({ schedulerName }) });
    await eventually(async () => expect((await cluster.get("pod", schedulerName)).spec.nodeName).toBeDefined());
  }

  beforeAll(async () => {
    cluster = await TestCluster.create("extra", ["cp1", "worker1"]);
    collector = await serveHttps(async (request, response) => {
      const { items }: any = await json(request);
      if (request.headers.authorization === `Bearer ${token}`) events.push(...items);
      response.end();
    });
    original = structuredClone(cluster.config);
    await cluster.up();
  });
  afterAll(async () => {
    collector?.stop();
    await cluster?.dispose();
  });

  test("they take effect, and run nothing on a worker", async () => {
    await cluster.on("cp1", "mkdir /srv/theirs; echo mounted >/srv/theirs/file");
    Object.assign(cluster.config, {
      scheduler: {
        extraFiles: { "config.yaml": schedulerConfig("first") },
        extraArgs: { config: "/etc/kubernetes/extra-files/config.yaml" },
      },
      controllerManager: { extraVolumes: [{ hostPath: "/srv/theirs/", mountPath: "/theirs" }] },
      etcd: { ...original.etcd, extraArgs: { "quota-backend-bytes": 4294967296 } },
      audit: {
        policy: "rules:\r\n  - level: Request\r\n    resources: [{ resources: [configmaps] }]\r\n",
        webhook: { url: collector.url, caCertPem: collector.caCertPem, token },
      },
      apiServer: { extraArgs: { "audit-webhook-batch-max-wait": "1s" } },
    });
    cluster.secrets = ["audit.webhook.token"];
    expect((await cluster.up()).filter((step) => step.startsWith("worker1"))).toEqual([]);

    await expectScheduledBy("first");
    expect(await cluster.on("cp1", "cat /proc/$(pidof kube-controller-manager)/root/theirs/file")).toContain("mounted");
    expect(await cluster.on("cp1", "curl -s 127.0.0.1:2381/metrics")).toMatch(/quota_backend_bytes 4\.294967296e\+09/);
  });

  test("the collector gets what the policy selects and no more, and its token stays on the control plane", async () => {
    await cluster.kubectl("create", "configmap", "watched", "--from-literal=said=hello");
    await eventually(() => expect(events.map((event) => event.requestObject?.data)).toContainEqual({ said: "hello" }));
    expect([...new Set(events.map((event) => event.objectRef?.resource))]).toEqual(["configmaps"]);

    expect(await filesHolding(cluster, "worker1", [token])).toEqual([]);
    const readable = await cluster.kubectl("get", "-n", "kube-system", "-o", "yaml", "pods,configmaps");
    expect(readable + JSON.stringify(await stateOf(cluster)) + cluster.transcript).not.toContain(token);
  });

  test("a changed file restarts its component alone", async () => {
    const apiServer = await pidOf("kube-apiserver");
    cluster.config.scheduler.extraFiles["config.yaml"] = schedulerConfig("second");
    await cluster.up();
    await expectScheduledBy("second");
    expect(await pidOf("kube-apiserver")).toBe(apiServer);
  });

  test("a file that breaks its component is rolled back", async () => {
    cluster.config.scheduler.extraFiles["config.yaml"] = "not: a config";
    expect(await cluster.failedUp()).toContain("the old ones are back");
    await cluster.kubectl("delete", "pod", "second", "--now");
    await expectScheduledBy("second");
  });

  test("removed, they leave nothing", async () => {
    cluster.secrets = [];
    cluster.config = original;
    await cluster.up();
    expect(await flagsOf(cluster, "cp1", "kube-apiserver")).not.toContain("audit-webhook");
    expect(await flagsOf(cluster, "cp1", "etcd")).not.toContain("quota");
    expect(await filesHolding(cluster, "cp1", [token, "schedulerName: second }"])).toEqual([]);
    await cluster.expectSound();
  });
});
