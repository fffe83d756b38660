import fs from "node:fs";
import path from "node:path";
import { addonFiles } from "../../../components/plan/addons";
import { clusterProblems, nodeSchema } from "../../../components/plan/nodes";
import { parseOrRefuse } from "../../../components/plan/problems";
import { clusterSettingsSchema } from "../../../components/plan/settings";
import { readManifestFiles } from "../../../stacks/manifest-files";
import { temporaryFolder } from "../cli/fixtures";

const parse = (given: object) => parseOrRefuse(clusterSettingsSchema, { kubernetesVersion: "1.34.3", ...given });
const nodes = [nodeSchema.parse({ name: "cp1", role: "control-plane", taints: [{ key: "own", effect: "NoExecute" }] })];
const sent = (given: object) => Object.values(addonFiles(parse(given), nodes)).map((file) => JSON.parse(file));
const both = { metricsServer: true, localStorage: " True" };
const imagesOf = (given: object) =>
  [...JSON.stringify(sent(given)).matchAll(/image\\+":\\+"([^\\]+)/g)].map(([, name]) => name);
const map = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n";

test("a cluster without add-ons is sent none", () => {
  expect(sent({ addons: { manifests: ["# Nothing yet.\n---\n"] } })).toEqual([]);
});

test("images are pinned, follow imageRepository, and can be named", () => {
  expect(imagesOf({ addons: both })).toEqual([
    "registry.k8s.io/metrics-server/metrics-server:v0.8.1",
    "docker.io/library/busybox:1.37.0",
    "docker.io/rancher/local-path-provisioner:v0.0.37",
  ]);
  expect(
    imagesOf({ imageRepository: "r.example/k", addons: { ...both, images: { metricsServer: "a.example/m:1" } } }),
  ).toEqual(["a.example/m:1", "r.example/k/busybox:1.37.0", "r.example/k/local-path-provisioner:v0.0.37"]);
});

test("their pods keep to the control planes, whatever taints those have, and nothing is insecure", () => {
  const objects = sent({ addons: both }).flatMap(({ text }) => JSON.parse(text).items);
  const placement = { nodeSelector: { "node-role.kubernetes.io/control-plane": "" }, tolerations: [{ key: "own" }] };
  const pods = objects.filter(({ kind }) => kind === "Deployment").map(({ spec }) => spec.template.spec);
  expect(pods).toMatchObject([placement, placement]);
  expect(JSON.stringify(objects)).not.toMatch(/insecure/i);
});

describe("manifests", () => {
  test("a file saved on Windows is sent as a clean one is, and parsing twice changes nothing", () => {
    const clean = parse({ addons: { manifests: [map] } });
    expect(parse({ addons: { manifests: [`\uFEFF${map.trim().replaceAll("\n", "\r\n")}`] } })).toEqual(clean);
    expect(parse({ addons: clean.addons })).toEqual(clean);
  });

  test("the objects of lists, maps and several documents are all known", () => {
    const list = {
      apiVersion: "v1",
      kind: "List",
      items: [{ apiVersion: "v1", kind: "Secret", metadata: { name: "b" } }],
    };
    const [{ references }] = sent({
      addons: { manifests: [`---\n${map}---\n# Source: empty\n---\n${map}  namespace: n\n`, list] },
    });
    expect(references.map(({ metadata }) => metadata)).toEqual([
      { name: "a" },
      { name: "a", namespace: "n" },
      { name: "b" },
    ]);
  });

  test.each([
    [["cilium.yaml"], "addons.manifestFiles"],
    [["a: [hush"], "is not YAML"],
    [["a: *hush"], "names no anchor"],
    [["kind: Pod\nmetadata: { name: a }"], "Object 1: apiVersion: Missing"],
    [[map.replace("name", "generateName")], "metadata.name: Missing"],
    [[map.replace(": a", ": bulkhead-roster")], "Bulkhead's own"],
    [[map, `${map}  namespace: default`], "ConfigMap a is given twice"],
    [
      [`${map.replace("ConfigMap", "Secret")}stringData: { pin: 1234, list: [hush] }`],
      "stringData.pin: Put this value in quotes",
    ],
  ])("%j is refused, and no value is quoted", (manifests, cause) => {
    expect(() => parse({ addons: { manifests } })).toThrow(cause);
    expect(() => parse({ addons: { manifests } })).not.toThrow(/hush|1234/);
  });

  const folder = temporaryFolder();
  test("a file's faults name the file", () => {
    fs.writeFileSync(path.join(folder, "good.yaml"), map);
    fs.writeFileSync(path.join(folder, "bad.yaml"), "kind: Pod");
    fs.writeFileSync(path.join(folder, "empty.yaml"), "");
    expect(readManifestFiles(["empty.yaml"], folder).problems[0].message).toContain("holds no object");
    const { texts, problems } = readManifestFiles(["good.yaml", "bad.yaml", "absent.yaml"], folder);
    expect(texts).toEqual([map]);
    expect([problems[0], problems.at(-1)]).toEqual([
      { key: "addons.manifestFiles[1]", message: expect.stringMatching(/\/bad.yaml: Object 1/) },
      { key: "addons.manifestFiles[2]", message: expect.stringContaining("ENOENT") },
    ]);
  });
});

test("kube-proxy can be left out only with a CNI of the user's", () => {
  const problems = (type) =>
    clusterProblems(parse({ nodeSubnet: "10.0.0.0/24", podNetwork: { type, kubeProxy: false } }), nodes);
  expect([problems("routed"), problems("none")]).toMatchObject([[{ key: "podNetwork.kubeProxy" }], []]);
});
