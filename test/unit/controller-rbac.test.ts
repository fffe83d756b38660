import * as pulumi from "@pulumi/pulumi";
import fs from "node:fs";
import path from "node:path";
import YAML from "yaml";
import { controllerSettingsSchema, planControllerRbac, type PolicyRule } from "../../components/plan/controller-rbac";
import { ControlPlaneControllerRbac } from "../../components/rbac";

const plan = (settings = {}) => planControllerRbac(controllerSettingsSchema.parse(settings));

/** One string for each thing that the rules allow. */
const rights = (rules: PolicyRule[]) =>
  rules
    .flatMap(({ apiGroups, resources, verbs, resourceNames = [""] }) =>
      apiGroups.flatMap((group) =>
        resources.flatMap((resource) =>
          verbs.flatMap((verb) => resourceNames.map((name) => `${verb} ${group}/${resource} ${name}`.trim())),
        ),
      ),
    )
    .sort();
const finalizers = "update controlplane.cluster.x-k8s.io/kubeadmcontrolplanes/finalizers";

test("Secrets, `delete` included, are granted in the named namespaces and nowhere else", () => {
  const { clusterRules, rulesByNamespace } = plan({ secretNamespaces: ["a", " b ", "a"] });
  const withSecrets = [...rulesByNamespace].filter(([, rules]) => rights(rules).includes("delete /secrets"));
  expect(withSecrets.map(([namespace, rules]) => [namespace, rules.length])).toEqual([
    ["a", 1],
    ["b", 1],
  ]);
  expect(rights(clusterRules).filter((right) => right.includes("secrets"))).toEqual([]);
  expect(rights(plan({ secretNamespaces: "all" }).clusterRules)).toContain("delete /secrets");
});

test("the controller's own namespace can hold its Secrets too", () => {
  const rules = plan({ namespace: "a", secretNamespaces: ["a"] }).rulesByNamespace.get("a")!;
  expect(rights(rules)).toEqual(expect.arrayContaining(["delete /secrets", "update coordination.k8s.io/leases"]));
});

test("finalizers are granted by name, and no verb or group is a wildcard", () => {
  const { clusterRules, rulesByNamespace } = plan();
  const all = rights([...clusterRules, ...[...rulesByNamespace.values()].flat()]);
  expect(all).toContain(finalizers);
  expect(all.filter((right) => /^\*| \*\//.test(right))).toEqual([]);
});

const corpus = process.env.BULKHEAD_CORPUS;
(corpus ? test : test.skip)("with all Secrets, the role is Cluster API's own plus the finalizers", () => {
  const upstream = YAML.parse(fs.readFileSync(path.join(corpus!, "rbac/capi-kcp-after.yaml"), "utf8"));
  expect(rights(plan({ secretNamespaces: "all" }).clusterRules)).toEqual(
    [...rights(upstream.rules), finalizers].sort(),
  );
});

test("namespaces that every cluster has are not created", () => {
  const settings = { namespace: "kube-system", secretNamespaces: ["default", "fleet"] };
  expect(plan(settings).namespacesToCreate).toEqual(["fleet"]);
  expect(plan({ ...settings, createNamespaces: false }).namespacesToCreate).toEqual([]);
});

test.each([
  [{ secretNamespaces: ["*"] }, /is not a namespace/],
  [{ secretNamespaces: "default" }, /list of namespaces, or "all"/],
  [{ serviceAccount: "Manager" }, /is not a ServiceAccount name/],
  [{ secretNamespace: [] }, /secretNamespace/],
])("%j is refused", (settings, message) => {
  expect(controllerSettingsSchema.safeParse(settings).error?.issues[0].message).toMatch(message);
});

test("the component binds each role to the account, and every child inherits deletedWith", async () => {
  await pulumi.runtime.setMocks({ newResource: ({ name, inputs }) => ({ id: name, state: inputs }), call: () => ({}) });
  const cluster = new pulumi.CustomResource("test:index:Cluster", "cluster");
  const children: pulumi.ResourceTransformationArgs[] = [];
  const record = (child: pulumi.ResourceTransformationArgs) => void children.push(child);
  const rbac = new ControlPlaneControllerRbac(
    "kcp",
    { namespace: "capi", serviceAccount: "kcp", secretNamespaces: ["default"] },
    { deletedWith: cluster, transformations: [record] },
  );
  await pulumi.runtime.disconnect();

  expect(rbac.account).toEqual({ namespace: "capi", name: "kcp", secretNamespaces: ["default"] });
  expect(children.filter(({ opts }) => opts.deletedWith !== cluster)).toEqual([]);
  const objects = children.slice(1).map(({ props }) => props);
  const bindings = objects.filter(({ roleRef }) => roleRef);
  expect(objects.map(({ kind }) => kind).slice(0, 2)).toEqual(["Namespace", "ServiceAccount"]);
  expect(bindings.map(({ metadata }) => metadata.namespace)).toEqual([undefined, "capi", "default"]);
  for (const { subjects, roleRef, metadata } of bindings) {
    expect(subjects).toEqual([{ kind: "ServiceAccount", namespace: "capi", name: "kcp" }]);
    const role = { kind: roleRef.kind, metadata: { ...metadata, name: roleRef.name } };
    expect(objects).toContainEqual(expect.objectContaining(role));
  }
});
