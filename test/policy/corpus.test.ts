import fs from "node:fs";
import path from "node:path";
import YAML from "yaml";
import { base64, cloudConfig, configMap, instance, kubernetes, remote } from "./support/fixtures";
import { judge } from "./support/judge";

const corpus = process.env.BULKHEAD_CORPUS;
const read = (file: string) => fs.readFileSync(path.join(corpus!, file), "utf8");
const objectsIn = (file: string) =>
  YAML.parseAllDocuments(read(`rbac/${file}.yaml`)).flatMap((document) =>
    document.toJS() ? kubernetes(document.toJS()) : [],
  );
const ownerFindings = async (...files: string[]) =>
  (await judge(files.flatMap(objectsIn))).filter(({ rule }) => rule.includes("owner"));

const NODE_CONFIGS: Record<string, string[]> = {
  "capz-cluster-template.yaml": [],
  "eks-al2-kubelet.json": [],
  "eks-nodeadm-kubelet-drop-in.json": [],
  "minikube-v1beta3.yaml": [],
  "minikube-v1beta4.yaml": [],
  "usernetes.yaml": [],
  "easy-way-init-join.yaml": ["join-verifies-ca"],
  "hobby-kube-join.yaml": ["join-verifies-ca"],
  "kind-worker-patches.yaml": ["no-anonymous-access", "no-always-allow"],
  "scholzj-init.yaml": ["bootstrap-token-expires", "no-kubelet-read-only-port"],
  "scholzj-join.yaml": ["join-verifies-ca", "no-kubelet-read-only-port"],
};

const CARRIERS = {
  "a ConfigMap": configMap,
  "a ConfigMap, with CRLF": (text: string) => configMap(text.replaceAll("\n", "\r\n")),
  "a here-document": (text: string) => remote(`cat >config <<EOF\n${text}\nEOF`),
  "cloud-config": (content: string) => instance(base64(cloudConfig({ write_files: [{ path: "/config", content }] }))),
};

(corpus ? describe : describe.skip)("public manifests (needs BULKHEAD_CORPUS)", () => {
  test.each([
    ["capi-kcp-before", "secrets"],
    ["capi-core-before-13805", "configmaps"],
  ])("%s may not delete %s", async (file, kind) => {
    expect(await ownerFindings(file, "capi-kcp-binding")).toMatchObject([
      { level: "mandatory", message: expect.stringContaining(`may not delete "${kind}"`) },
    ]);
  });

  test.each(["capi-kcp-after", "capi-core-after-13805"])("%s passes every rule", async (file) => {
    expect(await judge([file, "capi-kcp-binding", "capi-kcp-aggregated"].flatMap(objectsIn))).toEqual([]);
  });

  test.each(["flux-reconciler", "dashboard-admin-user"])("%s is cluster-admin", async (file) => {
    expect((await judge(objectsIn(file)))[0]).toMatchObject({
      rule: "rbac-no-cluster-admin-account",
      level: "mandatory",
    });
  });

  describe.each(Object.entries(CARRIERS))("a node config in %s", (_, carry) => {
    test.each(Object.entries(NODE_CONFIGS))("%s breaks %j", async (file, broken) => {
      const found = await judge(carry(read(`node-config/${file}`)));
      expect(found.map(({ rule, level }) => `${level} ${rule}`)).toEqual(broken.map((rule) => `mandatory ${rule}`));
    });
  });
});
