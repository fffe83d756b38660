import { apiProbe } from "../../components/azure/plan/probe";
import { azureProblems, azureWarnings } from "../../components/azure/plan/problems";
import { securityRules } from "../../components/azure/plan/security-rules";
import { azureSettingsSchema } from "../../components/azure/plan/settings";
import { parseOrRefuse, refuse } from "../../components/plan/problems";
import { contains } from "../../components/plan/ranges";
import { clusterSettingsSchema } from "../../components/plan/settings";

const pools = { control: { role: "control-plane", count: 1 } };
const withPool = (pool: object) => ({ pools: { control: { ...pools.control, ...pool } } });
const subnetId = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/v/subnets/n";

function plan(azureChange: object = {}, clusterChange: object = {}) {
  const azure = parseOrRefuse(azureSettingsSchema, { location: "westeurope", pools, ...azureChange }, ["azure"]);
  const cluster = clusterSettingsSchema.parse({
    kubernetesVersion: "1.34.3",
    nodeSubnet: "10.0.0.0/24",
    ...clusterChange,
  });
  refuse(azureProblems(azure, cluster));
  return { azure, cluster: { ...cluster, nodeSubnet: cluster.nodeSubnet! } };
}

test("settings as people type them equal clean ones", () => {
  const typed = {
    location: " West Europe\r\n",
    sshRanges: ["10.9.0.1 ", "10.9.0.1/32"],
    pools: {
      "Control ": {
        role: "Control-Plane",
        count: "1",
        size: "standard_d4S_V5",
        zones: [2, "1"],
        diskType: "premium_lrs",
        image: " Canonical : Ubuntu-24_04-LTS:server:Latest\r\n",
      },
    },
  };
  expect(plan(typed)).toEqual(
    plan({ sshRanges: ["10.9.0.1/32"], ...withPool({ size: "Standard_D4s_v5", zones: ["1", "2"] }) }),
  );
});

test("a range within another is left out, since Azure refuses a rule that has both", () => {
  const { api } = plan({ api: { allowedRanges: ["10.9.1.1", "10.9.0.0/16", "10.9.0.0/24", "10.8.0.0/24"] } }).azure;
  expect(api.allowedRanges).toEqual(["10.8.0.0/24", "10.9.0.0/16"]);
});

test("the probe asks for /readyz, unless the API server takes only TLS 1.3", () => {
  const protocolFor = (version) => apiProbe({ extraArgs: { "--TLS_min_version": version } }).protocol;
  expect([apiProbe(undefined).protocol, protocolFor("VersionTLS12"), protocolFor("VersionTLS13 ")]).toEqual([
    "Https",
    "Https",
    "Tcp",
  ]);
});

test.each([
  "Standard_D2s_v3",
  "Standard_DS2_v2",
  "Standard_B2als_v2",
  "Standard_E8-4ds_v5",
  "Standard_NC24ads_A100_v4",
])("%s is taken as it is", (size) => expect(plan(withPool({ size })).azure.pools.control?.size).toBe(size));

test.each<[object, object, RegExp]>([
  [{ api: { public: true } }, {}, /azure.api.allowedRanges: A public API needs an allow-list/],
  [{ api: { public: true, allowedRanges: ["0.0.0.0/1", "128.0.0.0/1"] } }, {}, /allowedRanges: .*much of the internet/],
  [{ sshRanges: ["0.0.0.0/0"] }, {}, /azure.sshRanges: .*much of the internet/],
  [{ adminUsername: "admin" }, {}, /adminUsername: Azure reserves/],
  [{ subnet: { id: "nodes" } }, {}, /subnet.id: Give the subnet's whole id/],
  [{ subnet: { id: subnetId } }, {}, /subnet.routeTableId: Missing/],
  [{ pools: { work: { count: 1 } } }, {}, /No control plane/],
  [{ pools: { ...pools, "a.b": { count: 1 } } }, {}, /cannot hold a dot/],
  [{ pools: { ...pools, work: { count: 400 } } }, {}, /route table holds 400/],
  [withPool({ size: "Standard_D2ps_v5" }), {}, /Arm size/],
  [withPool({ size: "Standard_A2_v2" }), {}, /Trusted Launch/],
  [withPool({ size: "Standard_D2_v3" }), {}, /Trusted Launch/],
  [withPool({ size: "Standard_D2_v5" }), {}, /cannot take a Premium_LRS disk/],
  [withPool({ size: "Standard_B1ms" }), {}, /needs two/],
  [withPool({ image: "Ubuntu2404" }), {}, /image: Give PUBLISHER:OFFER:SKU:VERSION/],
  [withPool({ image: "Canonical:ubuntu-24_04-lts:server-arm64:latest" }), {}, /Arm or Windows image/],
  [withPool({ image: "MicrosoftWindowsServer:WindowsServer:2022-datacenter:latest" }), {}, /Arm or Windows image/],
  [withPool({ diskGb: 10 }), {}, /diskGb/],
  [{}, { nodeSubnet: undefined }, /nodeSubnet: Missing/],
  [{}, { nodeSubnet: "10.0.0.0/30" }, /smallest subnet/],
  [{}, { nodeSubnet: "10.244.0.0/24" }, /overlaps/],
  [{}, { podSubnet: "169.254.0.0/16" }, /podSubnet: Azure reserves/],
  [{}, { controlPlaneEndpoint: "api.example.com" }, /controlPlaneEndpoint: .*externalEndpoint/],
])("refuses %j %j", (azure, cluster, message) => expect(() => plan(azure, cluster)).toThrow(message));

test.each<[object, string[]]>([
  [{ api: { public: true, allowedRanges: ["198.51.100.7", "192.168.1.20"] } }, ["no public address"]],
  [{ api: { public: true, allowedRanges: ["192.168.1.20", "20.1.2.3"] } }, []],
  [{ cloudProvider: true }, ["Only workers"]],
  [{ images: { attacher: "example.com/attacher:v1" } }, ["no effect"]],
])("%j warns of %j", (azure, parts) => {
  expect(azureWarnings(plan(azure).azure)).toEqual(parts.map((part) => expect.stringContaining(part)));
});

describe("security rules", () => {
  const peer = "10.50.0.1";
  const stranger = "198.51.100.7";

  function admits(change: object, role: "control-plane" | "worker", from: string, port: number, to = "10.0.0.5") {
    const { azure, cluster } = plan(change);
    const tags: Record<string, string> = {
      "*": "0.0.0.0/0",
      VirtualNetwork: "10.0.0.0/8",
      AzureLoadBalancer: "192.0.2.1/32",
    };
    const within = (range: string, address: string) => contains(tags[range] ?? range, address);
    const first = securityRules(role, azure, cluster)
      .sort((a, b) => a.priority - b.priority)
      .find((rule) => {
        const [low, high = low] = rule.destinationPortRange.replace("*", "0-65535").split("-").map(Number);
        const sources = rule.sourceAddressPrefixes ?? [rule.sourceAddressPrefix!];
        return (
          sources.some((range) => within(range, from)) &&
          within(rule.destinationAddressPrefix, to) &&
          port >= low! &&
          port <= high!
        );
      });
    return first!.access === "Allow";
  }

  test.each(["control-plane", "worker"] as const)("port 22 of a %s opens only to named ranges", (role) => {
    const callers = [peer, stranger, "10.0.0.6", "10.244.6.2"];
    expect(callers.filter((from) => admits({}, role, from, 22))).toEqual([]);
    expect(callers.filter((from) => admits({ sshRanges: [peer] }, role, from, 22))).toEqual([peer]);
  });

  test("the API admits its allow-list, the probe and the cluster", () => {
    const callers = [peer, stranger, "192.0.2.1", "10.0.0.6"];
    const admitted = (api: object) => callers.filter((from) => admits({ api }, "control-plane", from, 6443));
    expect(admitted({})).toEqual([peer, "192.0.2.1", "10.0.0.6"]);
    expect(admitted({ public: true, allowedRanges: [stranger] })).toEqual([stranger, "192.0.2.1", "10.0.0.6"]);
  });

  test("etcd, the kubelet and node ports are closed to peers, while pods reach each other on any port", () => {
    expect([2379, 10250].filter((port) => admits({}, "control-plane", peer, port))).toEqual([]);
    expect([{}, { nodePortRanges: [peer] }].map((change) => admits(change, "worker", peer, 30080))).toEqual([
      false,
      true,
    ]);
    expect(admits({}, "worker", "10.244.6.2", 22, "10.244.5.2")).toBe(true);
  });
});
