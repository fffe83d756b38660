import execa from "execa";
import fc from "fast-check";
import path from "node:path";
import { packageRoot } from "../../../components/package-files";
import { declaredSettings, stepDigests } from "../../../components/plan/declaration";
import { reviewCompletion } from "../../../components/plan/ledger";
import { clusterProblems } from "../../../components/plan/nodes";
import { contains, overlap, podRangeOf, sizeOf, startOf, toAddress } from "../../../components/plan/ranges";
import { clusterSettingsSchema } from "../../../components/plan/settings";
import { prepareFiles, prepareSettings } from "../../../components/plan/steps";

const east = { subnet: "192.168.7.0/27", podRange: "10.244.224.0/19" };
const west = { subnet: "172.16.0.64/28", podRange: "10.244.208.0/20" };
const base = { kubernetesVersion: "1.34.3", nodeSubnet: "10.0.0.0/24", podNetwork: { encryption: "wireguard" } };
const settings = (extraNodeSubnets?, more = {}): any =>
  clusterSettingsSchema.parse({ ...base, extraNodeSubnets, ...more });
const nodes = (addresses: string[] = []): any[] =>
  ["10.0.0.11", ...addresses].map((address, index) => {
    return { name: `n${index}`, role: index ? "worker" : "control-plane", address, incarnation: 1, lost: false };
  });
const problems = (given, addresses?) =>
  clusterProblems(given, nodes(addresses))
    .map(({ key, message }) => `${key}: ${message}`)
    .join("\n");

test("a further subnet's nodes take their places in its podRange, and the others keep theirs", () => {
  const given = settings([{ subnet: " 192.168.7.0/27\r\n", podRange: "10.244.224.0/19 " }, west]);
  expect(problems(given, ["192.168.7.5", "172.16.0.65"])).toBe("");
  const ranges = ["10.0.0.11", "192.168.7.5", "172.16.0.65"].map((address) => podRangeOf(address, given));
  expect(ranges).toEqual(["10.244.11.0/24", "10.244.229.0/24", "10.244.209.0/24"]);
});

test.each([
  [[east], { podNetwork: {} }, [], "Set podNetwork.encryption: wireguard"],
  [[east], { podNetwork: { type: "none" } }, [], "Remove this and nodeSubnet"],
  [[{ ...east, subnet: "192.168.7.0/24" }], {}, [], "has no room for 192.168.7.0/24"],
  [[{ subnet: "192.168.0.0/16", podRange: "10.0.0.0/8" }], {}, [], "has no room"],
  [[{ ...east, podRange: "10.244.224.0/24" }], {}, [], "takes 32 node ranges of /24. Use 10.244.224.0/19"],
  [[{ ...east, podRange: "10.245.0.0/19" }], {}, [], "is not within podSubnet"],
  [[east], {}, ["10.0.0.230"], "the pods of the node at 10.0.0.230. Use 10.244.192.0/19"],
  [[east, { ...west, podRange: "10.244.240.0/20" }], {}, [], "[1].podRange: 10.244.240.0/20 overlaps 10.244.224.0/19"],
  [[east, { ...west, subnet: "192.168.7.16/28" }], {}, [], "overlaps extraNodeSubnets[0] 192.168.7.0/27"],
  [[{ ...east, subnet: "10.0.0.32/27" }], {}, [], "overlaps nodeSubnet"],
  [[{ ...east, subnet: "10.96.0.0/27" }], {}, [], "overlaps serviceSubnet"],
  [[{ ...east, subnet: "10.244.0.0/27" }], {}, [], "overlaps podSubnet"],
  [[{ ...east, subnet: "192.168.7.4/32" }], {}, [], "has no host address"],
  [[east], {}, ["192.168.7.31"], "not a host address in 192.168.7.0/27"],
  [[west], {}, ["192.168.7.5"], "name its subnet in extraNodeSubnets"],
  [[east], {}, ["not an address"], "Give an IPv4 address"],
])("%j with %j and nodes at %j is refused", (extra, more, addresses, message) => {
  expect(problems(settings(extra, more), addresses)).toContain(message);
});

test("whatever is accepted gives every two nodes pod ranges that lie apart, within podSubnet", () => {
  const extra = fc.record({ bits: fc.integer({ min: 2, max: 7 }), block: fc.nat(), host: fc.nat() });
  const places = fc.uniqueArray(fc.integer({ min: 12, max: 254 }), { maxLength: 3 });
  let accepted = 0;
  const property = fc.property(fc.array(extra, { minLength: 1, maxLength: 3 }), places, (extras, near) => {
    const subnets = extras.map(({ bits, block }, index) => ({
      subnet: `192.168.${index}.0/${32 - bits}`,
      podRange: `10.244.${(block * 2 ** bits) % 256}.0/${24 - bits}`,
    }));
    const distant = extras.map(({ bits, host }, index) => `192.168.${index}.${1 + (host % (2 ** bits - 2))}`);
    const addresses = [...near.map((place) => `10.0.0.${place}`), ...distant];
    if (problems(settings(subnets), addresses)) return;
    accepted++;
    const ranges = nodes(addresses).map(({ address }) => podRangeOf(address, settings(subnets)));
    ranges.forEach((range, index) => {
      expect(contains("10.244.0.0/16", toAddress(startOf(range) + sizeOf(range) - 1))).toBe(true);
      expect(ranges.slice(index + 1).filter((other) => overlap(range, other))).toEqual([]);
    });
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
  expect(accepted).toBeGreaterThan(30);
});

describe("against the last up", () => {
  const declared = (extra, addresses) => ({ ...declaredSettings(settings(extra)), nodes: nodes(addresses) });
  const review = (old, next) => reviewCompletion({ declared: old }, next).problems.map(({ message }) => message);
  const used = declared([east, west], ["192.168.7.5"]);

  test("a subnet can be added, reordered or widened in place, and an empty one removed", () => {
    expect(review({ ...declared(undefined, []), topology: undefined }, used)).toEqual([]);
    expect(review(used, declared([west, east], ["192.168.7.5"]))).toEqual([]);
    expect(review(used, declared([east], ["192.168.7.5"]))).toEqual([]);
    const narrow = { subnet: "192.168.7.0/28", podRange: "10.244.224.0/20" };
    expect(review(declared([narrow], ["192.168.7.5"]), used)).toEqual([]);
  });

  test.each([
    ["moving its pods", used, declared([{ ...east, podRange: "10.244.128.0/19" }], ["192.168.7.5"])],
    ["removing it with its nodes", used, declared([west], [])],
    ["taking the range of a node that is only now leaving", declared(undefined, ["10.0.0.230"]), declared([east], [])],
  ])("%s is refused", (_, old, next) => {
    expect(review(old, next)).toEqual([expect.stringContaining("take away the pod range of n1.")]);
  });
});

test("every node exempts the subnets from masquerading and the proxy, and only those on the link get routes", () => {
  const given = settings([east], { httpProxy: { url: "http://proxy.example.com" } });
  const [near, distant] = ["10.0.0.11", "192.168.7.5"].map((address) => prepareFiles(given, address, [], 2));
  expect(near!["firewall.nft"]).toContain("!= { 10.244.0.0/16, 10.0.0.0/24, 192.168.7.0/27 } masquerade");
  expect(distant!["firewall.nft"]).toContain("ip saddr 10.244.229.0/24 drop");
  expect([near, distant].map((files) => "routes" in JSON.parse(files!["network.json"]!))).toEqual([true, false]);
  expect(prepareSettings(given).NO_PROXY_LIST).toContain(east.subnet);
});

test("a new subnet restarts containerd only where that has a proxy to go round", () => {
  const restart = (extra, more) => stepDigests(settings(extra, more), [], { scripts: "", salt: "" }).restart;
  const proxy = { httpProxy: { url: "http://proxy.example.com" } };
  expect(restart([east], {})).toBe(restart(undefined, {}));
  expect(restart([east], proxy)).not.toBe(restart(undefined, proxy));
});

const describeWithJq = execa.sync("jq", ["--version"], { reject: false }).failed ? describe.skip : describe;

describeWithJq("a node's own arithmetic", () => {
  const scripts = path.join(packageRoot, "components/scripts");
  const given = settings([east, west]);
  const addresses = ["10.0.0.11", "10.0.0.207", "192.168.7.1", "192.168.7.30", "172.16.0.78"];
  const factsAt = (address) => prepareFiles(given, address, [], 2)["network.json"]!;
  const rangesOf = (facts, address) => {
    const filter = `include "facts"; . as $facts | "${address}" | pod_range($facts)`;
    return execa.sync("jq", ["-r", "-L", `${scripts}/host`, filter], { input: facts }).stdout;
  };
  const probeOf = (facts, address) => {
    const script = `source <(sed 's|/etc/bulkhead/network.json|-|' "$0/lib/pod-traffic.sh"); probe_address_of "$1"`;
    return execa.sync("bash", ["-c", script, scripts, address], { input: facts }).stdout;
  };

  test.each(["10.0.0.11", "172.16.0.65"])("at %s agrees with the plan", (own) => {
    for (const address of addresses) {
      const range = podRangeOf(address, given);
      expect([rangesOf(factsAt(own), address), `${probeOf(factsAt(own), address)}/24`]).toEqual([range, range]);
    }
  });

  test("gives no range to a stranger, or to a former node whose place a subnet has taken", () => {
    for (const address of ["192.168.7.32", "10.0.0.229"]) expect(rangesOf(factsAt("10.0.0.11"), address)).toBe("");
  });

  test("finds a probe from the few facts of an older node", () => {
    const facts = JSON.stringify({ address: "10.0.0.11", podRange: "10.244.11.0/24" });
    expect(probeOf(facts, "10.0.0.9")).toBe("10.244.9.0");
  });
});
