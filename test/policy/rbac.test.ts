import { remote, resource } from "./support/fixtures";
import { describeRule, judge, unknown } from "./support/judge";
import { account, allow, apiVersion, bind, group, role, user } from "./support/rbac";

const CONTROL_PLANE = "controlplane.cluster.x-k8s.io";
const manages = allow("get update patch", "*", CONTROL_PLANE);
const writes = allow("get create update patch", "secrets");
const deletes = allow("delete", "secrets");
const declared = {
  annotations: { "bulkhead-policy/owns": "ConfigMaps", "bulkhead-policy/owners": "widgets.example.com" },
};

describeRule("rbac-owner-rights", {
  passes: {
    "delete, with finalizers under a wildcard": role("a", [manages, writes, deletes]),
    "delete from another role of the account": [
      role("a", [manages, writes]),
      role("b", [deletes]),
      bind("a", account),
      bind("b", account),
    ],
    "delete from an aggregated role": [
      role("all", [], {}, { aggregationRule: { clusterRoleSelectors: [{ matchLabels: { part: "yes" } }] } }),
      role("a", [manages, writes], { labels: { part: "yes" } }),
      role("b", [deletes], { labels: { part: "yes" } }),
      bind("all", account),
    ],
    "Secrets in one namespace": [
      role("a", [manages]),
      bind("a", account),
      role("b", [writes, deletes], { namespace: "x" }),
      bind("b", account, "x", "Role"),
    ],
    "rules that are not all known": role("a", [manages, writes, unknown]),
    "a person who edits control planes": role("a", [allow("update", "kubeadmcontrolplanes", CONTROL_PLANE)]),
    "a declared owner with its rights": role(
      "a",
      [allow("update delete", "configmaps"), allow("update", "*/finalizers", "example.com")],
      declared,
    ),
  },
  fails: {
    "no delete": [role("a", [manages, writes]), 'may not delete "secrets"'],
    "deletecollection in its place": [
      role("a", [manages, writes, allow("deletecollection", "secrets")]),
      "may not delete",
    ],
    "delete on one name only": [role("a", [manages, writes, allow("delete", "secrets", "", ["x"])]), "may not delete"],
    "delete in one namespace only": [
      [role("a", [manages, writes]), role("b", [deletes]), bind("a", account), bind("b", account, "x")],
      "may not delete",
    ],
    "delete for another account": [
      [
        role("a", [manages, writes]),
        role("b", [deletes]),
        bind("a", account),
        bind("b", { ...account, name: "other" }),
      ],
      "ops/manager",
    ],
    "no finalizers": [
      role("a", [allow("update", "kubeadmcontrolplanes", CONTROL_PLANE), writes, deletes]),
      "finalizers",
    ],
    "a declared owner without delete": [
      role("a", [allow("update", "configmaps")], declared),
      'may not delete "configmaps"',
    ],
    "a declared owner without finalizers": [
      role("a", [allow("update delete", "configmaps")], declared),
      '"widgets.example.com"',
    ],
  },
});

test("ownership can be declared in the pack's config", async () => {
  const config = { "rbac-owner-rights": { controllers: [{ name: "ops/manager", owns: [" Secrets"] }] } };
  expect(await judge([role("a", [writes]), bind("a", account)], config)).toContainEqual(
    expect.objectContaining({ rule: "rbac-owner-rights", level: "mandatory", resource: "a" }),
  );
});

describeRule("rbac-likely-owner-rights", {
  passes: {
    "a reader": role("a", [allow("get list watch", "secrets")]),
    "a writer in its own namespace": role("a", [writes, allow("update", "widgets/status", "example.com")], {
      namespace: "ops",
    }),
    "a writer of one named Secret": role("a", [allow("update", "secrets", "", ["webhook-ca"])]),
    "a writer that is also an editor": [role("a", [writes]), bind("a", account), bind("edit", account)],
  },
  fails: {
    "a writer without delete": [role("a", [allow("patch", "configmaps")]), "not delete"],
    "an operator without finalizers": [
      role("a", [writes, deletes, allow("update", "widgets/status", "example.com")]),
      "finalizers",
    ],
  },
});

test("a controller that the config declares is not guessed at", async () => {
  const operator = [role("a", [allow("patch", "configmaps")]), bind("a", account)];
  const controllers = [{ name: "ops/manager", owns: [] }];
  expect(await judge(operator)).toMatchObject([{ rule: "rbac-likely-owner-rights" }]);
  expect(await judge(operator, { "rbac-owner-rights": { controllers } })).toEqual([]);
});

describe("a binding with its role's name", () => {
  const namesake = (name: string, subject: object) => ({ ...bind(name, subject), name });

  test("does not hide the rights of that role", async () => {
    const parts = [role("a", [manages, writes]), role("b", [deletes]), namesake("a", account), namesake("b", account)];
    expect(await judge(parts)).toEqual([]);
  });

  test.each([
    ["mandatory", "rbac-owner-rights", [role("a", [manages, writes]), namesake("a", account)]],
    [
      "advisory",
      "rbac-owner-rights",
      [role("a", [manages]), role("b", [writes]), namesake("a", account), namesake("b", account)],
    ],
    ["advisory", "rbac-no-broad-access", [role("a", [writes, deletes]), namesake("a", group("system:nodes"))]],
    ["mandatory", "rbac-no-broad-access", [namesake("a", group("system:nodes")), role("a", [writes, deletes])]],
  ])("blocks only what it blocked before: %s %s", async (level, rule, parts) => {
    expect(await judge(parts)).toMatchObject([{ rule, level }]);
  });
});

const forNodes = (...rules: object[]) => [role("a", rules), bind("a", group("system:nodes"))];
const reader = role("reader", [allow("list", "secrets")]);

describeRule("rbac-no-broad-access", {
  failsIfNewIsEnforced: {
    "pods for nodes": [forNodes(allow("create", "pods")), "run pods as any ServiceAccount"],
    "tokens for nodes": [forNodes(allow("create", "serviceaccounts/token")), "make a token"],
    "exec for everyone, binding first": [
      [bind("a", group("system:authenticated"), "shop"), role("a", [allow("create", "pods/exec")])],
      'in namespace "shop": run commands',
    ],
    "a built-in controller's role": [bind("system:controller:job-controller", group("system:nodes")), "run pods"],
    "cluster-admin for one node": [bind("cluster-admin", user("system:node:w1")), "do anything"],
  },
  passes: {
    "a named group of administrators": bind("cluster-admin", group("shop:admins")),
    "certificate renewal for nodes": bind(
      "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient",
      group("system:nodes"),
    ),
    "one named account's token for nodes": forNodes(allow("create", "serviceaccounts/token", "", ["cni"])),
    "the node problem detector's role for nodes": bind("system:node-problem-detector", group("system:nodes")),
    "ConfigMaps for nodes": [role("a", [allow("get", "configmaps")]), bind("a", group("system:nodes"))],
    "a namespace's own role named admin": [
      role("admin", [allow("get", "pods")], { namespace: "x" }),
      bind("admin", group("system:nodes"), "x", "Role"),
    ],
  },
  fails: {
    "cluster-admin for nodes": [bind("cluster-admin", group("system:nodes")), "system:nodes"],
    "edit for bootstrappers in a namespace": [
      bind("edit", group("system:bootstrappers:kubeadm:default-node-token"), "x"),
      "bootstrappers",
    ],
    "a role, then its binding": [[reader, bind("reader", user("system:anonymous"))], "Secrets"],
    "a binding, then its role": [[bind("reader", group("system:authenticated")), reader], "Secrets"],
    "a role whose name is not known yet": [
      [
        resource(`kubernetes:${apiVersion}:ClusterRole`, { rules: [allow("get", "*")] }, "auto"),
        resource(
          `kubernetes:${apiVersion}:ClusterRoleBinding`,
          { roleRef: { name: unknown }, subjects: [unknown, group("system:nodes")] },
          "b",
          { roleRef: ["auto"] },
        ),
      ],
      "Secrets",
    ],
    kubectl: [
      remote("kubectl create clusterrolebinding a --clusterrole=cluster-admin --group system:nodes"),
      "system:nodes",
    ],
  },
});

test("a role and its binding are stopped once, at whichever comes second", async () => {
  expect(await judge([reader, bind("reader", group("system:nodes"))])).toMatchObject([
    { resource: "reader-binding", phase: "resource" },
  ]);
  expect(await judge([bind("reader", group("system:nodes")), reader])).toMatchObject([
    { resource: "reader", phase: "resource" },
  ]);
});

describeRule("rbac-no-cluster-admin-account", {
  passes: {
    "one namespace": bind("cluster-admin", account, "x"),
    "a group of people": bind("cluster-admin", group("shop:admins")),
  },
  fails: {
    "a ServiceAccount": [bind("cluster-admin", account), "ops/manager"],
    "one written as a user": [bind("cluster-admin", user("system:serviceaccount:ops:ci")), "ops/ci"],
  },
});

describeRule("rbac-no-full-wildcard", {
  passes: { "a named group": role("a", [allow("*", "*", "example.com")]) },
  fails: { "everything, beside an unknown rule": [role("a", [unknown, allow("*", "*", "*")]), "every verb"] },
  warns: { "reading everything": [role("a", [allow("get", "*", "*")]), "Secrets included"] },
});

describeRule("rbac-no-escalation", {
  passes: {
    "bind on named roles": role("a", [allow("bind", "clusterroles", "rbac.authorization.k8s.io", ["view"])]),
    "a verb of the same name elsewhere": role("a", [allow("bind", "volumes", "example.com")]),
  },
  fails: {
    escalate: [role("a", [allow("escalate", "roles", "rbac.authorization.k8s.io", ["a"])]), "escalate"],
    "bind on cluster-admin": [
      role("a", [allow("bind", "clusterroles", "rbac.authorization.k8s.io", ["cluster-admin"])]),
      "bind",
    ],
    "impersonate under a wildcard": [role("a", [allow("*", "serviceaccounts")]), "impersonate"],
  },
});

const kubeletApi = role("api", [allow("*", "nodes/proxy nodes/stats nodes/log nodes/spec nodes/metrics")]);

describeRule("rbac-no-nodes-proxy", {
  passes: {
    metrics: role("a", [allow("get", "nodes nodes/metrics")]),
    "the built-in role for the kubelet client": bind("system:kubelet-api-admin", user("kube-apiserver-kubelet-client")),
    "a role of one's own for the API server": [kubeletApi, bind("api", user("kubernetes"))],
  },
  fails: {
    "a monitoring role": [role("a", [allow("get", "nodes/proxy")]), "any pod"],
    "the built-in role for an account": [bind("system:kubelet-api-admin", account), "not the API server"],
    "the API server's role for nodes": [[kubeletApi, bind("api", group("system:nodes"))], "not the API server"],
  },
});
