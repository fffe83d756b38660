import { stepDigests } from "../../../components/plan/declaration";
import { clusterProblems, nodeSchema } from "../../../components/plan/nodes";
import {
  emptyPoolWarnings,
  kubeletPatch,
  misspeltPoolWarnings,
  poolFiles,
  withPoolLabelsAndTaints,
} from "../../../components/plan/pools";
import { parseOrRefuse } from "../../../components/plan/problems";
import { clusterSettingsSchema } from "../../../components/plan/settings";

const parse = (given: object) => parseOrRefuse(clusterSettingsSchema, { kubernetesVersion: "1.34.3", ...given });
const login = { username: "puller", password: "secret" };

describe("reservations", () => {
  test.each([
    ["a new cluster", {}, 2, true],
    ["an older cluster", {}, 1, false],
    ["an older cluster that asks", { reserveForSystem: "True" }, 1, true],
    ["a new cluster that declines", { reserveForSystem: false }, 2, false],
    ["a cluster with its own", { kubelet: { systemReserved: { memory: "1Gi" } } }, 2, false],
    ["a pool with its own", { pools: { blue: { kubelet: { systemReserved: { memory: "1Gi" } } } } }, 2, false],
  ])("in %s", (_, given, edition, reserves) => {
    expect("kubeReserved" in kubeletPatch(parse(given), { pool: "blue" }, edition)).toBe(reserves);
  });

  test("an older cluster's nodes are sent nothing new", () => {
    expect(poolFiles(parse({}), { pool: "constructor" }, 1)).toEqual({});
  });
});

test("a node's own labels and taints win over its pool's", () => {
  const taint = (key, value) => ({ key, value, effect: "NoSchedule" });
  const settings = parse({ pools: { blue: { labels: { a: 1, b: 1 }, taints: [taint("a", "1"), taint("b", "1")] } } });
  const node = nodeSchema.parse({ name: "w1", pool: " BLUE", labels: { b: 2 }, taints: [taint("b", "2")] });
  expect(withPoolLabelsAndTaints(settings, node)).toMatchObject({
    labels: { a: "1", b: "2" },
    taints: [taint("a", "1"), taint("b", "2")],
  });
});

test("sysctls are merged, and tidied as typed", () => {
  const settings = parse({
    sysctls: { " VM.max_map_count": 1, "net.ipv4.ip_local_port_range": "2000\t 60000\r\n" },
    pools: { blue: { sysctls: { "vm.max_map_count": 262144 } } },
  });
  expect(poolFiles(settings, { pool: "blue" })["sysctls.conf"]).toBe(
    "net.ipv4.ip_local_port_range=2000 60000\nvm.max_map_count=262144\n",
  );
});

test("a login goes to its pools alone, under the name by which the kubelet looks for it", () => {
  const settings = parse({
    registries: { "https://Registry.example.com/": { ...login, pools: ["Blue"] }, "docker.io": login },
  });
  const names = (pool) => Object.keys(JSON.parse(poolFiles(settings, { pool })["registry-logins.json"]!).auths);
  expect(names("blue")).toEqual(["index.docker.io", "registry.example.com"]);
  expect(names("red")).toEqual(["index.docker.io"]);
  expect(names(undefined)).toEqual(["index.docker.io"]);
});

test.each([
  [{ pools: { blue: { kubelet: { maxPods: 5 } } } }, ["kubelet w1"]],
  [{ pools: { blue: { sysctls: { "vm.swappiness": 1 } } } }, ["host w1"]],
  [{ registries: { "registry.example.com": { ...login, pools: ["blue"] } } }, ["kubelet w1"]],
  [{ reserveForSystem: true }, ["kubelet w1", "kubelet w2"]],
  [{ reserveForSystem: false }, ["kubelet w1", "kubelet w2"]],
])("%j counts as a change of %j alone", (edit, changed) => {
  const nodes = [{ name: "w1", pool: "blue" }, { name: "w2" }].map((node) => nodeSchema.parse(node));
  const [before, after] = [{}, edit].map((given) => stepDigests(parse(given), nodes, { scripts: "", salt: "" }));
  expect(Object.keys(after!).filter((name) => after![name] !== before![name])).toEqual(changed);
});

test("a node's pool that is nearly an entry's gets a warning, and any other gets none", () => {
  const nodes = ["apps", "aps", "aps", "batch"].map((pool) => ({ pool }));
  expect(misspeltPoolWarnings(parse({ pools: { apps: {} } }), nodes)).toEqual([expect.stringContaining("mean apps?")]);
});

test("a pool that no node is in gets a warning", () => {
  const settings = parse({ pools: { blue: {}, bleu: {} }, registries: { "a.example": { ...login, pools: ["red"] } } });
  expect(emptyPoolWarnings(settings, [{ pool: "blue" }])).toEqual([
    expect.stringContaining("pool: bleu"),
    expect.stringContaining("pool: red"),
  ]);
});

test.each([
  [{ pools: { blue: { kubelet: { clusterDNS: ["10.0.0.1"] } } } }, "holds for the whole cluster"],
  [{ pools: { blue: { kubelet: { readOnlyPort: 10255 } } } }, "to keep its guarantees"],
  [{ sysctls: { "net.ipv4.ip_forward": 0 } }, "for the pod network"],
  [{ sysctls: { "kernel.panic": 0 } }, "The kubelet sets this"],
  [{ sysctls: { "vm.swappiness": "1\nkernel.modprobe=/x" } }, "on one line"],
  [{ registries: { "registry.example.com/team": login } }, "with no path"],
  [{ registries: { "registry.example.com": { username: "puller" } } }, "both username and password"],
  [{ registries: { "registry.example.com": { ...login, pools: [] } } }, "Name a pool"],
  [{ registries: { "registry.example.com": { caCertPem: "ca.crt" } } }, "caCertPem"],
])("%j is refused: %s", (given, message) => {
  expect(() => parse(given)).toThrow(message);
});

test.each([
  [
    { pools: { a: { sysctls: { "net.netfilter.nf_conntrack_max": 9 } } } },
    { kubeProxy: { conntrack: { maxPerCore: 0 } } },
  ],
  [
    { registries: { "r.example": login }, registryMirrors: { "r.example": "http://m" } },
    { registryMirrors: { "r.example": "https://m" } },
  ],
])("what another program would undo or leak is refused, until that is mended (%#)", (given, remedy) => {
  const problems = (more) =>
    clusterProblems(parse({ nodeSubnet: "10.0.0.0/24", ...given, ...more }), [{ role: "control-plane" }]);
  expect([problems({}).length, problems(remedy).length]).toEqual([1, 0]);
});
