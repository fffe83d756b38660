import { describeChanges } from "../../cli/report/changes";
import type { Inputs, Step } from "../../cli/report/preview";

const changes = (kind: string, op: Step["op"], before?: Inputs, after?: Inputs) => {
  const { destructive, other } = describeChanges([
    {
      op,
      type: `kubernetes:rbac.authorization.k8s.io/v1:${kind}`,
      urn: "urn",
      name: "r",
      parent: "",
      isComponent: false,
      before,
      after,
    },
  ]);
  return { destructive, other };
};
const role = (verbs: string[], namespace = "a") => ({
  metadata: { namespace, name: "kcp" },
  rules: [{ apiGroups: [""], resources: ["secrets"], verbs }],
});
const binding = (...users: string[]) => ({
  metadata: { name: "admins" },
  roleRef: { kind: "ClusterRole", name: "admin" },
  subjects: users.map((name) => ({ kind: "User", name })),
});

test("a role's change is told verb by verb", () => {
  expect(changes("Role", "update", role(["get", "delete"]), role(["list", "get"]))).toEqual({
    destructive: ["**Revoke**, in `Role a/kcp`:\n  - `delete` on `secrets`"],
    other: ["**Grant**, in `Role a/kcp`:\n  - `list` on `secrets`"],
  });
});

test("the same rules in another namespace are other rights", () => {
  expect(changes("Role", "replace", role(["get"]), role(["get"], "b"))).toEqual({
    destructive: ["**Revoke**, in `Role a/kcp`:\n  - `get` on `secrets`"],
    other: ["**Grant**, in `Role b/kcp`:\n  - `get` on `secrets`"],
  });
});

test("a binding's change names who gains and who loses", () => {
  expect(changes("ClusterRoleBinding", "update", binding("a", "b"), binding("b", "c"))).toEqual({
    destructive: ["**Revoke**, in `ClusterRoleBinding admins`:\n  - `ClusterRole admin` for `User a`"],
    other: ["**Grant**, in `ClusterRoleBinding admins`:\n  - `ClusterRole admin` for `User c`"],
  });
});

test.each(["04da6b54-80e4-46f7-96ec-b56ff0331ba9", { ciphertext: "[secret]" }])(
  "rules that cannot be read are still a change (%#)",
  (rules) => {
    expect(changes("Role", "update", role(["get"]), { ...role([]), rules }).other).toEqual([
      "**Update** `kubernetes:rbac.authorization.k8s.io/v1:Role`: `r`",
    ]);
  },
);
