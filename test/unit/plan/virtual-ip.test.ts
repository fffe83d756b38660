import { azureProblems } from "../../../components/azure/plan/problems";
import { azureSettingsSchema } from "../../../components/azure/plan/settings";
import { declaredSettings } from "../../../components/plan/declaration";
import { reviewCompletion } from "../../../components/plan/ledger";
import { clusterProblems } from "../../../components/plan/nodes";
import { clusterSettingsSchema } from "../../../components/plan/settings";
import { prepareFiles, prepareSettings } from "../../../components/plan/steps";

const address = "10.0.0.5";
const settings = (given) =>
  clusterSettingsSchema.parse({ kubernetesVersion: "1.34.3", nodeSubnet: "10.0.0.0/24", ...given });
const at = (wanted, more = {}) => ({ controlPlaneEndpoint: wanted, virtualIp: { address: wanted, ...more } });
const node = (name, address, more = {}): any => {
  return { name, address, role: name.startsWith("cp") ? "control-plane" : "worker", incarnation: 1, ...more };
};
const nodes = [node("cp1", "10.0.0.11"), node("w1", "10.0.0.12"), node("w2", "10.0.0.13", { lost: true })];
const texts = (problems) => problems.map(({ key, message }) => `${key}: ${message}`).join("\n");
const problems = (given, more: any[] = []) => texts(clusterProblems(settings(given), [...nodes, ...more]));
const twoSubnets = {
  podNetwork: { encryption: "wireguard" },
  extraNodeSubnets: [{ subnet: "192.168.7.0/27", podRange: "10.244.224.0/19" }],
};

test.each([
  at(address),
  at(` ${address}\r\n`, { routerId: "7", handedOver: "False" }),
  { virtualIp: { address }, externalEndpoint: `${address}:6443`, controlPlaneEndpoint: "10.0.0.6:443" },
  { virtualIp: { address }, controlPlaneEndpoint: "API.example.com" },
  { ...at(address), nodeSubnet: undefined, podNetwork: { type: "none" } },
])("%j is taken", (given) => expect(problems(given)).toBe(""));

test.each([
  [{ virtualIp: { address } }, "Nothing would use 10.0.0.5"],
  [{ virtualIp: { address }, controlPlaneEndpoint: "10.0.0.6" }, "Nothing would use"],
  [{ virtualIp: { address }, externalEndpoint: "api.example.com:443" }, "Nothing would use"],
  [{ virtualIp: { address }, externalEndpoint: `${address}:443` }, "externalEndpoint: The API servers answer"],
  [at("10.0.0.12"), "belongs to the node w1"],
  [at("10.0.0.13"), "belongs to the node w2"],
  [at("10.0.0.255"), "not a host address"],
  [at("10.0.1.5"), "not a host address"],
  [at("10.96.0.5"), "lies in serviceSubnet"],
  [{ ...at("127.0.0.2"), nodeSubnet: undefined, podNetwork: { type: "none" } }, "is reserved"],
  [{ ...at("192.168.7.9"), ...twoSubnets }, "cp1 is not in 192.168.7.0/27"],
])("%j is refused", (given, message) => expect(problems(given)).toContain(message));

test("workers may be behind a router, and control planes may not", () => {
  const given = { ...at(address), ...twoSubnets };
  expect(problems(given, [node("w3", "192.168.7.5"), node("cp2", "192.168.7.6", { lost: true })])).toBe("");
  expect(problems(given, [node("cp2", "192.168.7.6")])).toContain("cannot move across a router");
});

test("Azure takes neither a virtual IP nor further subnets", () => {
  const azure = azureSettingsSchema.parse({ location: "eastus", pools: { cp: { role: "control-plane", count: 1 } } });
  const given = settings({ virtualIp: { address }, externalEndpoint: address, ...twoSubnets });
  expect(azureProblems(azure, given).map(({ key }) => key)).toEqual(["virtualIp", "extraNodeSubnets"]);
});

test("only a control plane is sent anything, and only while Bulkhead keeps the address", () => {
  const sent = (given, own) => Object.keys(prepareFiles(settings(given), own, ["10.0.0.11"]));
  const plain = sent({ controlPlaneEndpoint: address }, "10.0.0.11");
  expect(sent(at(address), "10.0.0.11")).toEqual(expect.arrayContaining(["virtual-ip", "keepalived.conf"]));
  expect(sent(at(address), "10.0.0.12")).toEqual(plain);
  expect(sent(at(address, { handedOver: true }), "10.0.0.11")).toEqual(plain);
});

test("the router id is the address's last number, unless that is 0 or another is given", () => {
  const ids = [at(address), at("10.0.1.0"), at(address, { routerId: 9 })].map((given) =>
    prepareSettings(settings(given)),
  );
  expect(ids.map(({ ROUTER_ID }) => ROUTER_ID)).toEqual(["5", "255", "9"]);
});

describe("against the last up", () => {
  const declared = (given) => ({ ...declaredSettings(settings(given)), nodes });
  const review = (old, next) => texts(reviewCompletion({ declared: declared(old) }, declared(next)).problems);
  const forPeople = (wanted) => ({ externalEndpoint: wanted, virtualIp: { address: wanted } });

  test("it cannot go while an endpoint names it", () => {
    expect(review(at(address), { controlPlaneEndpoint: address })).toContain("nothing would answer there");
    expect(review(forPeople(address), { externalEndpoint: address })).toContain("nothing would answer there");
  });

  test("it can come, move and go with externalEndpoint, and be handed over in two steps", () => {
    const handedOver = at(address, { handedOver: true });
    const moves = [
      [{}, forPeople(address)],
      [forPeople(address), forPeople("10.0.0.6")],
      [forPeople(address), {}],
      [at(address), handedOver],
      [handedOver, { controlPlaneEndpoint: address }],
      [{ controlPlaneEndpoint: address }, at(address)],
    ];
    expect(moves.map(([old, next]) => review(old, next)).join("")).toBe("");
  });
});
