import fs from "node:fs";
import path from "node:path";
import { testImage } from "../../lab";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { stateOf } from "../support/inspect";
import { claim, podSpec, withVolume } from "../support/workloads";

const map = (name, data = {}, namespace?) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, namespace },
  data,
});

const widgets = `apiVersion: example.com/v1
kind: Widget
metadata: { name: first, namespace: shop }
---
apiVersion: v1
kind: Namespace
metadata: { name: shop }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.example.com, namespace: ignored }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Widget, plural: widgets }
  versions: [{ name: v1, served: yes, storage: yes, schema: { openAPIV3Schema: { type: object } } }]
`;

describeInLab("add-ons", () => {
  let cluster;
  const exists = async (...what) => (await cluster.tryKubectl(["get", ...what])).exitCode === 0;
  const everything = async () => {
    const kinds =
      "clusterroles,clusterrolebindings,roles,rolebindings,deployments,services,secrets,sa,sc,apiservices,ns";
    return (await cluster.kubectl("get", "-A", "-o", "name", kinds)).split("\n");
  };
  const worth = async () => JSON.parse((await cluster.bulkhead("blast-radius", cluster.name("w1"), "--json")).stdout);
  let plain;

  async function runWithVolume(name, command) {
    const spec = withVolume(podSpec({ restartPolicy: "Never", securityContext: { runAsUser: 1000 } }), "data");
    spec.containers[0].command = ["sh", "-c", command];
    await cluster.apply({ apiVersion: "v1", kind: "Pod", metadata: { name }, spec });
    await cluster.kubectl("wait", "--for=jsonpath={.status.phase}=Succeeded", `pod/${name}`, "--timeout=120s");
    const printed = await cluster.kubectl("logs", name);
    await cluster.kubectl("delete", "pod", name);
    return printed;
  }

  beforeAll(async () => {
    cluster = await TestCluster.create("add", ["cp1", "w1"], {}, { addons: true });
    await cluster.up();
    await eventually(() => cluster.get("serviceaccount", "default"));
    plain = await everything();
  });
  afterAll(() => cluster?.dispose());

  test("an add-on does not take over the user's own", async () => {
    await cluster.kubectl("-n", "kube-system", "create", "serviceaccount", "metrics-server");
    cluster.config.addons = { metricsServer: true, localStorage: true };
    expect(await cluster.failedUp()).toContain("that Bulkhead did not make: ServiceAccount metrics-server");
    delete cluster.config.addons;
    await cluster.up();
    await cluster.kubectl("-n", "kube-system", "delete", "serviceaccount", "metrics-server");
  });

  test("they start on the control plane, and a worker is worth what it was", async () => {
    const before = await worth();
    cluster.config.addons = { metricsServer: true, localStorage: true };
    expect(await cluster.up()).toEqual(["cp1-settle"]);
    const { items } = await cluster.get("pods", "-A", "-l", "k8s-app in (metrics-server,local-path-provisioner)");
    expect(items.map(({ spec }) => spec.nodeName)).toEqual([cluster.name("cp1"), cluster.name("cp1")]);
    expect((await worth()).nodes).toEqual(before.nodes);
  });

  test("`kubectl top` works, and a kubelet with a certificate of its own making is not believed", async () => {
    await eventually(async () =>
      expect(await cluster.kubectl("top", "node", cluster.name("w1"))).toMatch(/\dm .*\dMi/),
    );
    await eventually(async () => expect(await cluster.kubectl("top", "pods", "-A")).toContain("kube-apiserver"));
    expect((await cluster.get("apiservice", "v1beta1.metrics.k8s.io")).spec.insecureSkipTLSVerify).toBeUndefined();

    const name = `subjectAltName=IP:${cluster.node("w1").address}`;
    await cluster.on(
      "w1",
      `cd /var/lib/kubelet/pki; cp serving.crt /root/ &&
      openssl req -x509 -key serving.key -subj /CN=w1 -addext ${name} -out serving.crt && systemctl restart kubelet`,
    );
    const log = () => cluster.kubectl("-n", "kube-system", "logs", "deployment/metrics-server");
    await eventually(async () => expect(await log()).toContain("certificate signed by unknown authority"));
    await cluster.on("w1", "cp /root/serving.crt /var/lib/kubelet/pki/ && systemctl restart kubelet");
  });

  test("a worker that listens in the kubelet's place is handed no token", async () => {
    const listen = `systemctl stop kubelet; cd /var/lib/kubelet/pki
      sleep 35 | timeout 35 openssl s_server -quiet -accept 10250 -cert serving.crt -key serving.key -verify 1 2>&1
      systemctl start kubelet`;
    const heard = await cluster.on("w1", listen);
    expect(heard).toMatch(/bulkhead:metrics-server[^]*GET \/metrics\/resource/);
    expect(heard).not.toMatch(/authorization/i);
  });

  test("a claim with no class binds, outlives its pod, and takes its folder along", async () => {
    await cluster.apply(claim("data"));
    await runWithVolume("writer", "echo kept >/data/file");
    expect(await runWithVolume("reader", "cat /data/file")).toBe("kept");
    expect(await cluster.on("w1", "stat -c %a /var/lib/local-path; cat /var/lib/local-path/*/file")).toBe("700\nkept");
    await cluster.kubectl("delete", "pvc", "data");
    await eventually(async () => expect(await cluster.on("w1", "ls /var/lib/local-path")).toBe(""));
  });

  test("after a rotation of trust metrics flow again, and the user's objects are not applied anew", async () => {
    cluster.config.addons.manifests = [map("tuned", { a: "1" })];
    await cluster.up();
    await cluster.kubectl("patch", "configmap", "tuned", "-p", '{"data":{"a":"2"}}');
    cluster.config.trust = { generation: 2 };
    await cluster.up();
    await cluster.kubectl("-n", "kube-system", "rollout", "status", "deployment/metrics-server");
    await eventually(async () => expect(await cluster.kubectl("top", "node", cluster.name("w1"))).toMatch(/\dm/));
    expect((await cluster.get("configmap", "tuned")).data).toEqual({ a: "2" });
  });

  test("removed, they leave no object, and a volume keeps its data", async () => {
    await cluster.apply(claim("data"));
    await runWithVolume("writer", "echo still >/data/file");
    delete cluster.config.addons;
    await cluster.up();
    await eventually(async () => expect(await everything()).toEqual(plain));
    expect(await runWithVolume("reader", "cat /data/file")).toBe("still");
  });

  test("manifests are applied in any order, and a Secret among them reaches no log and no plain state", async () => {
    const file = path.join(cluster.stack.dir, "widgets.yaml");
    fs.writeFileSync(file, widgets.replaceAll("\n", "\r\n"));
    await cluster.apply(map("theirs", { a: "1" }));
    const secret = "{ apiVersion: v1, kind: Secret, metadata: { name: login }, stringData: { word: $(hush-4f1c9) } }";
    const manifests = [secret, map("ours", { a: "1", b: "2" }), map("theirs", { b: "2" })];
    cluster.config.addons = { manifests, manifestFiles: [file] };
    cluster.secrets = ["addons"];
    await cluster.up();
    expect(await exists("-n", "shop", "widget", "first")).toBe(true);
    expect(atob((await cluster.get("secret", "login")).data.word)).toBe("$(hush-4f1c9)");
    const told = [
      JSON.stringify(await stateOf(cluster)),
      cluster.transcript,
      await cluster.on("cp1", "cat /etc/bulkhead/steps/*"),
    ];
    expect(told.join()).not.toContain("hush-4f1c9");
  });

  test("an object that the API refuses fails the up, and going back removes what that up made", async () => {
    const { manifests } = cluster.config.addons;
    const misspelt = {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "bad" },
      spec: { containerz: [{ image: testImage }] },
    };
    cluster.config.addons.manifests = [...manifests, map("half-way"), misspelt];
    expect(await cluster.failedUp()).toContain("containerz");
    expect(await exists("configmap", "half-way")).toBe(true);
    cluster.config.addons.manifests = manifests;
    await cluster.up();
    expect(await exists("configmap", "half-way")).toBe(false);
  });

  test("what is taken out goes, unless it was there before or may hold data", async () => {
    const { uid } = (await cluster.get("configmap", "ours")).metadata;
    cluster.config.addons = { manifests: [map("ours", { a: "1" }, "default")] };
    await cluster.up();
    expect(await cluster.get("configmap", "ours")).toEqual(expect.objectContaining({ data: { a: "1" } }));
    expect((await cluster.get("configmap", "ours")).metadata.uid).toBe(uid);
    const others = [
      ["secret", "login"],
      ["-n", "shop", "widget", "first"],
      ["configmap", "theirs"],
      ["ns", "shop"],
      ["crd", "widgets.example.com"],
    ];
    expect(await Promise.all(others.map((what) => exists(...what)))).toEqual([false, false, true, true, true]);

    cluster.secrets = [];
    delete cluster.config.addons;
    await cluster.up();
    expect(await exists("configmap", "ours")).toBe(false);
    await cluster.expectSound();
  });
});

describeInLab("a CNI of the user's, with no kube-proxy", () => {
  let cluster;
  const proxies = () =>
    cluster.kubectl("get", "-A", "daemonsets,configmaps", "--field-selector", "metadata.name=kube-proxy", "-o", "name");

  // Gives each node a network for its own pods, which is enough for it to be Ready.
  const network = {
    cniVersion: "1.0.0",
    name: "own",
    plugins: [{ type: "ptp", ipam: { type: "host-local", subnet: "10.244.0.0/24" } }],
  };
  const spec = podSpec({
    hostNetwork: true,
    tolerations: [{ operator: "Exists" }],
    volumes: [{ name: "cni", hostPath: { path: "/etc/cni/net.d" } }],
  });
  Object.assign(spec.containers[0]!, {
    command: ["sh", "-c", `echo '${JSON.stringify(network)}' >/cni/10-own.conflist; sleep 86400`],
    volumeMounts: [{ name: "cni", mountPath: "/cni" }],
  });
  const labels = { app: "cni" };
  const agent = {
    apiVersion: "apps/v1",
    kind: "DaemonSet",
    metadata: { namespace: "kube-system", name: "cni" },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };

  beforeAll(async () => {
    const config = {
      podNetwork: { type: "none", kubeProxy: false },
      networkPolicy: undefined,
      addons: { manifests: [agent] },
    };
    cluster = await TestCluster.create("cni", ["cp1", "w1"], config);
  });
  afterAll(() => cluster?.dispose());

  test("one up installs it, and kube-proxy never runs", async () => {
    await cluster.up();
    await eventually(async () => expect(await cluster.readyNodes()).toEqual(["cp1", "w1"]));
    expect(await proxies()).toBe("");
    expect(await cluster.on("w1", "nft list tables")).not.toContain("kube-proxy");
  });

  test("kube-proxy comes and goes with the setting", async () => {
    delete cluster.config.podNetwork.kubeProxy;
    await cluster.up();
    expect(await proxies()).toContain("daemonset.apps/kube-proxy");
    cluster.config.podNetwork.kubeProxy = false;
    await cluster.up();
    expect(await proxies()).toBe("");
    await cluster.expectCleanPreview();
  });
});
