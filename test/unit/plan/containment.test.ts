import { containmentFiles, containmentWarning, guardsOf } from "../../../components/plan/containment";
import { stepDigests } from "../../../components/plan/declaration";
import { clusterProblems } from "../../../components/plan/nodes";
import { policyEngine, policyEngineImage } from "../../../components/plan/policy-engine";
import { clusterSettingsSchema } from "../../../components/plan/settings";
import { prepareFiles } from "../../../components/plan/steps";

const base = { kubernetesVersion: "1.34.3", nodeSubnet: "10.0.0.0/24" };
const settings = (given = {}) => clusterSettingsSchema.parse({ ...base, ...given });
const enforce = (value) => ({ networkPolicy: { enforce: value } });

test.each([
  [2, {}, true, true],
  [2, enforce(false), false, true],
  [2, { podNetwork: { antiSpoofing: false } }, true, false],
  [2, { podNetwork: { type: "none" } }, false, false],
  [1, {}, false, false],
  [undefined, {}, false, false],
  [1, enforce("true"), true, true],
  [1, { podNetwork: { antiSpoofing: true } }, false, true],
])("edition %s with %j has policy %s and anti-spoofing %s", (edition, given, networkPolicy, antiSpoofing) => {
  expect(guardsOf(settings(given), edition)).toEqual({ networkPolicy, antiSpoofing });
  const files = prepareFiles(settings(given), "10.0.0.7", [], edition);
  expect(files["firewall.nft"]!.includes("ip saddr 10.244.7.0/24 drop")).toBe(antiSpoofing);
  expect(JSON.parse(containmentFiles(settings(given), edition)["containment.json"]!)).toMatchObject({ networkPolicy });
});

test("an older cluster is warned until it chooses", () => {
  expect(containmentWarning(settings(), 1)).toContain("networkPolicy.enforce: true");
  expect(containmentWarning(settings(), 2)).toBeUndefined();
  for (const given of [enforce(true), enforce(false), { podNetwork: { type: "none" } }]) {
    expect(containmentWarning(settings(given), 1)).toBeUndefined();
  }
});

test("what only the routed network can do is refused with another", () => {
  const podNetwork = { type: "none", antiSpoofing: true, encryption: "wireguard", neverCutOff: ["10.0.0.9"] };
  const keys = (given) => clusterProblems(settings(given), [{ role: "control-plane" }]).map(({ key }) => key);
  expect(keys({ podNetwork, ...enforce(true) })).toEqual([
    "networkPolicy.enforce",
    "podNetwork.antiSpoofing",
    "podNetwork.encryption",
    "podNetwork.neverCutOff",
  ]);
  expect(keys({ podNetwork: { type: "none" }, ...enforce(false) })).toEqual([]);
});

test.each([
  { networkPolicy: { image: "registry.example.com:5000/engine" } },
  { networkPolicy: { image: "https://registry.example.com/engine:v1" } },
  { podNetwork: { encryption: "ipsec" } },
  { podNetwork: { neverCutOff: ["10.0.0.0/24"] } },
])("%j is refused", (given) => {
  expect(clusterSettingsSchema.safeParse({ ...base, ...given }).success).toBe(false);
});

test("the engine's image follows imageRepository, unless it is given", () => {
  const imageRepository = "mirror.example.com/k8s";
  const image = `mirror.example.com:5000/engine@sha256:${"a".repeat(64)}`;
  expect(policyEngineImage(settings())).toBe("registry.k8s.io/networking/kube-network-policies:v0.8.0");
  expect(policyEngineImage(settings({ imageRepository }))).toBe(`${imageRepository}/kube-network-policies:v0.8.0`);
  expect(policyEngineImage(settings({ imageRepository, networkPolicy: { image } }))).toBe(image);
});

test("the engine only reads, and is neither privileged nor given a path of the host's", () => {
  const [role, , , daemonSet] = policyEngine(settings()).items as any[];
  expect(new Set(role.rules.flatMap(({ verbs }) => verbs))).toEqual(new Set(["list", "watch"]));
  expect(role.rules.flatMap(({ resources }) => resources)).toEqual(["namespaces", "pods", "networkpolicies"]);
  expect(JSON.stringify(daemonSet)).not.toMatch(/"privileged"|hostPath|fail-open/);
  expect(daemonSet.metadata.labels).toHaveProperty(["bulkhead/addon"]);
});

test("the balancer and the proxy are never cut off", () => {
  const files = containmentFiles(
    settings({
      controlPlaneEndpoint: "10.0.0.5",
      externalEndpoint: "api.example.com",
      proxyUrl: "socks5://10.0.0.6:1080",
      podNetwork: { neverCutOff: ["10.0.0.9"] },
    }),
  );
  expect(JSON.parse(files["containment.json"]!).neverCutOff).toEqual(["10.0.0.5", "10.0.0.6", "10.0.0.9"]);
});

test.each([
  [{ podNetwork: { neverCutOff: ["10.0.0.9"] } }, ["settle"]],
  [{ networkPolicy: { image: "mirror.example.com/engine:v1" } }, ["settle"]],
  [enforce(false), ["settle"]],
  [enforce(true), ["prepare", "settle"]],
  [{ podNetwork: { encryption: "wireguard" } }, ["prepare", "settle"]],
])("%j runs %j again, and restarts nothing", (given, kinds) => {
  const [before, after] = [{}, given].map((each) => stepDigests(settings(each), [], { scripts: "", salt: "" }));
  expect(Object.keys(before!).filter((kind) => before![kind] !== after![kind])).toEqual(kinds);
});
