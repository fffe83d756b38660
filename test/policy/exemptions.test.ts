import { Lineage } from "../../policy/src/core/lineage";
import { resource, tls } from "./support/fixtures";
import { type Fixture, judge } from "./support/judge";
import { account, bind } from "./support/rbac";

const weak = (name: string) => tls("PrivateKey", { algorithm: "ECDSA" }, name);
const exempting = (more: object) => ({
  "strong-keys": { exemptions: [{ resource: "legacy", reason: "An old device", expires: "2999-01-31", ...more }] },
});

test("an exempted finding is still reported, as an advisory with its reason", async () => {
  expect(await judge([weak("legacy"), weak("legacy-2")], exempting({}))).toMatchObject([
    {
      level: "advisory",
      message: expect.stringMatching(/^Exempt until 2999-01-31 \(An old device\): legacy: The key is .* Fix: /),
    },
    { level: "mandatory", resource: "legacy-2" },
  ]);
});

test.each([
  [" leg* ", "advisory"],
  ["urn:pulumi:dev::shop::*", "advisory"],
  ["urn:pulumi:prod::shop::*", "mandatory"],
  ["l.gacy", "mandatory"],
])("the pattern %j makes the finding %s", async (resource, level) => {
  expect(await judge(weak("legacy"), exempting({ resource }))).toMatchObject([{ level }]);
});

test("an exemption holds through its last day and no longer", async () => {
  const at = async (now: string) => {
    jest.useFakeTimers({ now: new Date(now) });
    return judge(weak("legacy"), exempting({ expires: "2030-06-01" })).finally(jest.useRealTimers);
  };
  expect(await at("2030-06-01T23:59:00Z")).toMatchObject([{ level: "advisory" }]);
  expect(await at("2030-06-02T00:00:00Z")).toMatchObject([
    { level: "mandatory", message: expect.stringContaining("ended on 2030-06-01") },
  ]);
});

test.each([
  [{ reason: " " }, "exemptions.0.reason: An exemption needs a reason"],
  [{ expires: undefined }, "needs an expiry date"],
  [{ expires: "01/02/2030" }, "YYYY-MM-DD"],
  [{ expires: "2030-02-30" }, "YYYY-MM-DD"],
  [{ expiry: "2030-01-01" }, "expiry"],
])("an exemption with %j is refused", async (more, message) => {
  await expect(judge(weak("legacy"), exempting(more))).rejects.toThrow(message);
});

describe("in somebody else's chart", () => {
  const admin = (parent: string) => ({ ...bind("cluster-admin", account), parent });
  const chart = (name: string, parent?: string) => ({ ...resource("kubernetes:helm.sh/v4:Chart", {}, name), parent });
  const levels = async (fixtures: Fixture[], exemption: object) => {
    const exemptions = [{ ...exemption, reason: "It restores everything", expires: "2999-01-31" }];
    return (await judge(fixtures, { "rbac-no-cluster-admin-account": { exemptions } })).map(({ level }) => level);
  };

  test("the finding shows an exemption, which covers that chart and no other", async () => {
    const fixtures = [chart("backup"), admin("backup"), chart("other"), admin("other")];
    const [{ message }] = await judge(fixtures);
    expect(await levels(fixtures, JSON.parse(/\{.*\}/.exec(message)![0]))).toEqual(["advisory", "mandatory"]);
  });

  test("within reaches through components", async () => {
    const fixtures = [resource("shop:index:Platform", {}, "platform"), chart("backup", "platform"), admin("backup")];
    expect(await levels(fixtures, { resource: "*", within: "platform" })).toEqual(["advisory"]);
    expect(await levels(fixtures, { resource: "*", within: "shop" })).toEqual(["mandatory"]);
  });
});

test("where the engine names no parent, it is deduced only if there is no doubt", () => {
  const lineage = new Lineage();
  const urn = (types: string, name: string) => `urn:pulumi:dev::shop::${types}::${name}`;
  lineage.add(urn("Chart", "a"), undefined);
  expect(lineage.add(urn("Chart$Role", "first"), undefined)).toEqual([urn("Chart", "a")]);
  lineage.add(urn("Chart", "b"), undefined);
  expect(lineage.add(urn("Chart$Role", "b:ops/role"), undefined)).toEqual([urn("Chart", "b")]);
  expect(lineage.add(urn("Chart$Role", "second"), undefined)).toEqual([]);
});
