import { requestFor } from "../../../cli/person";
import { trustChanges } from "../../../cli/report/changes/trust";
import { reviewAccess } from "../../../components/plan/access-history";
import { declaredSettings } from "../../../components/plan/declaration";
import { parseOrRefuse } from "../../../components/plan/problems";
import { clusterSettingsSchema } from "../../../components/plan/settings";
import { accessFile } from "../../../components/plan/steps";

const parse = (given) => parseOrRefuse(clusterSettingsSchema, { kubernetesVersion: "1.34.3", ...given });
const planned = (given, retired?) => JSON.parse(accessFile(parse(given), retired));

/** Gives the retired names, and what the last of these configs is refused for. */
function play(...configs) {
  let state, review;
  for (const config of configs) {
    const next = declaredSettings(parse(config)).access;
    review = reviewAccess(state, next, review?.retired);
    state = next;
  }
  return { retired: review.retired, problems: review.problems.map(({ message }) => message).join("\n") };
}

test("a role is bound everywhere or in each namespace, however the entry is typed", () => {
  const { people } = planned({
    access: { " Bob ": { role: " Edit", namespaces: ["Shop ", "a", "shop"] }, ci: { role: "ours:Deploy" } },
  });
  expect(
    people.map(({ kind, metadata, roleRef, subjects }) => [
      kind,
      metadata.namespace,
      roleRef.kind,
      roleRef.name,
      subjects[0].name,
    ]),
  ).toEqual([
    ["RoleBinding", "a", "ClusterRole", "edit", "bulkhead:user:bob"],
    ["RoleBinding", "shop", "ClusterRole", "edit", "bulkhead:user:bob"],
    ["ClusterRoleBinding", undefined, "ClusterRole", "ours:Deploy", "bulkhead:user:ci"],
  ]);
});

test.each([
  [{ bob: { role: "view" }, Bob: { role: "edit" } }, 'access.Bob: This is the same name as "bob"'],
  [{ "bob:2": { role: "view" } }, "Use up to 44"],
  [{ bob: {} }, "access.bob.role"],
  [{ bob: { role: "view", namespaces: [] } }, "Name a namespace"],
  [
    { bob: { role: "view", namespace: "shop" } },
    "access.bob.namespace: Unknown key. The keys here are role, namespaces,",
  ],
  [{ bob: { role: "view", hours: 25 } }, "access.bob.hours"],
  [{ bob: { role: "../x" } }, "Give the name of a ClusterRole"],
])("%j is refused", (access, message) => expect(() => parse({ access })).toThrow(message));

test("the longest name fits a certificate", () => {
  const { people } = planned({ access: { ["a".repeat(44)]: { role: "view", incarnation: 9999 } } });
  expect(people[0].subjects[0].name.length).toBeLessThanOrEqual(64);
});

test("every earlier generation and incarnation is revoked", () => {
  const revoked = (given, retired?) => planned(given, retired).revoked.map(({ name }) => name);
  expect(revoked({})).toEqual([]);
  expect(revoked({ adminKubeconfig: { generation: 3 } })).toEqual([
    "bulkhead:admins",
    "bulkhead:admins:2",
    "bulkhead-admin",
    "bulkhead-admin-2",
  ]);
  expect(revoked({ adminKubeconfig: { enabled: false } })).toEqual(["bulkhead:admins", "bulkhead-admin"]);
  expect(revoked({}, { bob: 2 })).toEqual(["bulkhead:people", "bulkhead:user:bob", "bulkhead:user:bob:2"]);
});

describe("the ledger", () => {
  const person = (name, incarnation = 1, role = "view") => ({ access: { [name]: { role, incarnation } } });
  const admin = (generation, enabled = true) => ({ adminKubeconfig: { generation, enabled } });

  test.each([
    [[person("bob"), {}, person("bob")], "incarnation: 2"],
    [[person("bob"), person("bob", 2), person("bob")], "incarnation: 3"],
    [[person("constructor"), {}, {}, person("constructor")], "is retired"],
    [[admin(2), admin(1)], "Set it to 2"],
    [[admin(1, false), admin(1)], "Set it to 2"],
  ])("refuses %j", (configs, message) => expect(play(...configs).problems).toContain(message));

  test("takes a new role, a higher incarnation, and a kubeconfig that comes back as a new one", () => {
    expect(play(person("bob"), person("bob", 1, "edit"))).toEqual({ retired: {}, problems: "" });
    expect(play(person("bob"), {}, person("bob", 2))).toEqual({ retired: { bob: 1 }, problems: "" });
    expect(play(admin(1, false), admin(2)).problems).toBe("");
  });
});

test("`bulkhead kubeconfig` serves a declared name, for no longer than its entry allows", () => {
  const inventory: any = { people: { bob: { user: "bulkhead:user:bob:2", hours: 2 } } };
  expect(requestFor(inventory, " Bob")).toMatchObject({ user: "bulkhead:user:bob:2", minutes: 120 });
  expect(() => requestFor(inventory, "bob", 3)).toThrow("at most 2");
  expect(() => requestFor(inventory, "constructor")).toThrow("It has: bob");
  expect(() => requestFor({} as any, "bob")).toThrow("It has: nobody");
});

test("a report says who gains and loses what", () => {
  const declared = (given): any => ({ ...declaredSettings(parse(given)), trust: parse(given).trust });
  const before = declared({ access: { bob: { role: "view" }, eve: { role: "view" } } });
  const access = { bob: { role: "edit", namespaces: ["shop"] }, eve: { role: "view" } };
  const after = declared({ access, adminKubeconfig: { enabled: false }, trust: { generation: 2 } });
  expect(trustChanges("cluster", before, after).map(({ what, subject }) => `${what}: ${subject}`)).toEqual([
    expect.stringContaining("**Rotate** every CA"),
    "**Revoke** every copy of the admin kubeconfig: cluster",
    expect.stringMatching(/Revoke.*view in every namespace.*: bob/),
    expect.stringMatching(/Grant.*edit in shop.*: bob/),
  ]);
  expect(trustChanges("cluster", after, after)).toEqual([]);
});
