import { analyse } from "../../../cli/blast-radius/analyse";
import type { Evidence } from "../../../cli/verify/evidence";
import { Facts } from "../../../cli/verify/facts";
import { checks, judge, type Report } from "../../../cli/verify/judge";
import { formatReport } from "../../../cli/verify/table";
import { lineDigest } from "../../../components/ssh-keys/scripts";
import { Fixture } from "./blast-fixtures";
import { inventoryOf, nodeNamed, selfSigned } from "./fixtures";
import { healthyCluster, healthyHost, print, type Printed } from "./healthy";

const keyLine = "ssh-ed25519 AAAA laptop";
const declaredKey = `key ${lineDigest(keyLine)}`;
const nodes = [
  nodeNamed("cp1", "control-plane"),
  { ...nodeNamed("w1", "worker"), authorizedKeys: { core: [keyLine] } },
  nodeNamed("w2", "worker"),
];
const admin = selfSigned("/O=bulkhead:admins/CN=admin").certPem;
const kubeconfig = { certificatePems: [admin], signIn: { status: 200, message: "" }, viaProxy: false };

/** A sound cluster, but for `changes` to what a node or the "cluster" run printed. */
function evidence(changes: Record<string, Printed | Error> = {}): Evidence {
  const observed = (sound: Printed, change?: Printed | Error) =>
    change instanceof Error ? change : Facts.parse(print({ ...sound, ...change }));
  return {
    inventory: {
      ...inventoryOf(...nodes),
      controller: { namespace: "capi", name: "kcp", secretNamespaces: ["default"] },
      backup: { recipients: [], schedule: "hourly", maxAgeMinutes: 120 },
    },
    hosts: nodes.map((node) => ({ node, observed: observed(healthyHost(node), changes[node.name]) })),
    cluster: observed(healthyCluster, changes.cluster),
    pathsToCluster: new Map([["w1", []]]),
    kubeconfig,
    now: new Date(),
    warnDays: 30,
  };
}

const notPassing = ({ checks }: Report) =>
  Object.fromEntries(checks.filter(({ status }) => status !== "pass").map(({ id, status }) => [id, status]));

test("a sound cluster passes every check, and its identities are counted", () => {
  const report = judge(evidence());
  expect(notPassing(report)).toEqual({});
  expect(report.verdict).toBe("pass");
  expect(formatReport(report)).toContain("3 distinct identities on 3 nodes");
});

const breaches: [check: string, where: string, printed: Printed, says: string][] = [
  ["distinct-keys", "w2", { credential: ["CN=system:node:w2,O=system:nodes", "client-w1"] }, "2 distinct identities"],
  ["distinct-keys", "w2", { "serving-key": ["serving-w1"] }, "w1, w2 share a key"],
  ["node-subjects", "w1", { credential: ["CN=system:node:w2,O=system:nodes", "k"] }, "w1: its kubelet is"],
  ["node-subjects", "w1", { credential: ["CN=system:node:w1,O=system:nodes,O=system:masters", "k"] }, "masters"],
  ["node-secrets", "w1", { "read-secret": ["404"] }, "may read a Secret"],
  ["node-secrets", "w1", { "list-secrets": ["200"] }, "may list Secrets"],
  ["node-secrets", "cluster", { "opened-namespaces": ["1", "payments"] }, "Secrets in payments"],
  ["node-restriction", "w1", { "read-node": ["200"] }, "may read another Node"],
  ["node-restriction", "w1", { "write-node": ["409"] }, "may write another Node"],
  ["node-restriction", "w1", { "request-certificate": ["201"] }, "another node's certificate"],
  ["roster", "cluster", { "undeclared-node": ["201"] }, "may register"],
  ["ca-key", "w1", { "ca-key-files": ["1", "/root/ca.key"] }, "/root/ca.key"],
  ["bootstrap-tokens", "cluster", { "bootstrap-tokens": ["9", "a", "b", "c", "d"] }, "a, b, c, d and 5 more"],
  ["bootstrap-files", "w2", { "bootstrap-files": ["1", "/tmp/a b"] }, "w2: found in /tmp/a b"],
  ["owner-enforcement", "cp1", { "unentitled-owner": ["201"] }, "is off"],
  ["controller-rights", "cluster", { "controller-account": ["404"] }, "capi/kcp"],
  [
    "controller-rights",
    "cluster",
    { "owner-reference": ["default", "blocking", "403", "can't delete"] },
    "can't delete",
  ],
  ["controller-rights", "cluster", { "owner-reference": ["default", "reviewed-false", "200"] }, "finalizers"],
  ["authorized-keys", "w1", { survey: ["core", "0", "account core", declaredKey, "key 00"] }, "1 key that"],
  ["authorized-keys", "w1", { survey: ["core", "0", "account core"] }, "lacks 1 declared key"],
  ["authorized-keys", "w1", { survey: ["core", "0"] }, "no account core"],
  [
    "other-logins",
    "w1",
    { survey: ["core", "0", "account core", declaredKey, "password PasswordAuthentication"] },
    "by password",
  ],
  ["kubelet-callers", "w1", { "kubelet-anonymous": ["200"] }, "serves anonymous"],
  ["kubelet-callers", "w1", { "kubelet-anonymous": ["403"] }, "signs anonymous"],
  ["kubelet-callers", "w1", { "kubelet-unprivileged": ["200"] }, "any caller"],
  ["kubelet-callers", "w1", { "kubelet-read-only": ["200", "10255"] }, "10255"],
  ["kubelet-certificates", "w1", { "kubelet-certificate": ["60"] }, "does not verify"],
  ["kubelet-certificates", "cp1", { "kubelet-authority": ["", ""] }, "without --kubelet-certificate-authority"],
  ["kubelet-certificates", "cp1", { "kubelet-authority": ["/other.crt", "00"] }, "not the cluster's CA"],
  ["masters-files", "cp1", { "masters-files": ["1", "/root/.kube/config"] }, "/root/.kube/config"],
  ["masters-files", "cp1", { "masters-token-files": ["1", "/tokens.csv"] }, "/tokens.csv"],
  ["pod-traffic", "w1", { "pods-of-next": ["lost"] }, "between w1 and w2. Likely cause: a firewall"],
  ["pod-traffic", "w1", { "pods-of-control-plane": ["no-route"] }, "w1 has lost its route to cp1's pods"],
  ["pod-traffic", "w2", { "pods-of-next": ["lost"], "forwarding-off": [] }, "ip_forward is 0 on w2"],
  ["service-traffic", "w1", { service: ["10.96.0.1", "lost"] }, "at 10.96.0.1. Likely cause: kube-proxy"],
  ["dns", "w1", { dns: ["10.96.0.10", ""] }, "other nodes get an answer"],
  ["dns", "w1", { dns: ["10.96.0.10", "10.0.0.9"] }, "gives 10.0.0.9 for the kubernetes Service, not 10.96.0.1"],
  ["trust-rotation", "cp1", { "double-roots": ["1", "/sa.pub"] }, "/sa.pub. Run `pulumi up` again"],
  ["host-drift", "w1", { "edited-files": ["1", "/var/lib/kubelet/config.yaml"] }, "config set repair"],
  ["host-drift", "w1", { member: ["c2 w1 0"] }, "does not name it"],
  ["node-drift", "cluster", { "stray-nodes": ["1", "ghost"] }, "not declared: ghost"],
  ["node-drift", "cluster", { "missing-nodes": ["1", "w2"] }, "missing: w2"],
  ["node-drift", "cluster", { "unready-nodes": ["1", "w2"] }, "not Ready: w2"],
  ["node-drift", "cluster", { "skewed-nodes": ["1", "w2 v1.33.4"] }, "not at 1.34.3"],
  ["expiry", "w1", { "first-expiry": ["2020-01-01 00:00:00Z", "/a.crt"] }, "/a.crt expired"],
];

test.each(breaches)("%s alone fails when %s prints %j", (id, where, printed, says) => {
  const report = judge(evidence({ [where]: printed }));
  expect(notPassing(report)).toEqual({ [id]: "fail" });
  expect(report.verdict).toBe("fail");
  expect(formatReport(report)).toContain(says);
});

test("every check is shown to fail, or to warn if that is its worst", () => {
  const shown = new Set([...breaches.map(([id]) => id), "masters-kubeconfig", "kubeconfig", "blast-radius", "backups"]);
  expect([...shown].sort()).toEqual(checks.map(({ id }) => id).sort());
});

test.each([
  [{ "last-backup": [new Date(Date.now() - 3.5 * 3_600_000).toISOString(), ""] }, "is 3 hours old"],
  [{ "last-backup": [new Date().toISOString(), "no room"] }, "last attempt failed: no room"],
  [{ "last-backup": ["", ""] }, "no backup has succeeded"],
  [{ "backup-timer": ["inactive"] }, "timer is off"],
])("backups warns (%#)", (cp1, says) => {
  const report = judge(evidence({ cp1 }));
  expect([report.verdict, notPassing(report)]).toEqual(["pass", { backups: "warn" }]);
  expect(formatReport(report)).toContain(says);
});

describe("traffic", () => {
  const traffic = (status: string) => ({ "pod-traffic": status, "service-traffic": status, dns: status });
  const everywhere = (printed: Printed) => Object.fromEntries(nodes.map(({ name }) => [name, printed]));
  const lost = { "pods-of-next": ["lost"] };

  test("the cause may be on the far node", () => {
    const report = judge(evidence({ w1: lost, w2: { "dropping-chain": ["ip filter FORWARD"] } }));
    expect(formatReport(report)).toContain('w1 and w2. Likely cause: the chain "ip filter FORWARD" on w2');
  });

  test("a chain that drops by default is no failure where traffic crosses", () => {
    expect(notPassing(judge(evidence({ w2: { "dropping-chain": ["ip filter FORWARD"] } })))).toEqual({});
  });

  test("a dead peer is not the prober's fault, and hides no other pair", () => {
    const w2 = new Error("timed out");
    expect(judge(evidence({ w1: lost, w2 })).verdict).toBe("incomplete");
    const report = judge(evidence({ w1: { ...lost, "pods-of-control-plane": ["lost"] }, w2 }));
    expect(formatReport(report).match(/between \w+ and \w+/g)).toEqual(["between w1 and cp1"]);
  });

  test("when no node resolves, CoreDNS is suspected, and so is a dead node that may have run it", () => {
    const report = judge(evidence({ ...everywhere({ dns: ["10.96.0.10", ""] }), w2: new Error("timed out") }));
    expect(formatReport(report)).toContain("CoreDNS is not serving, or ran on w2");
  });

  test("is unused with a CNI of the user's", () => {
    const report = judge(evidence(everywhere({ "pod-probe": ["own-cni"] })));
    expect([report.verdict, notPassing(report)]).toEqual(["pass", traffic("unused")]);
    expect(formatReport(report)).toContain("podNetwork.type");
  });

  test.each([
    ["older", "warn", "Run `pulumi up`"],
    ["gone", "unknown", "restart bulkhead-network"],
  ])("a node whose probe is %s gives %s, and fails no neighbour", (state, status, says) => {
    const report = judge(evidence({ w1: lost, w2: { "pod-probe": [state] } }));
    expect(notPassing(report)).toEqual(traffic(status));
    expect(formatReport(report)).toContain(says);
  });

  test("one node has no pair to try", () => {
    const { inventory, hosts, ...rest } = evidence();
    const alone = { ...rest, inventory: { ...inventory, nodes: nodes.slice(0, 1) }, hosts: hosts.slice(0, 1) };
    expect(notPassing(judge(alone))).toMatchObject({ "pod-traffic": "unused" });
  });
});

describe("the exported kubeconfig", () => {
  const judged = (change: object) => judge({ ...evidence(), kubeconfig: { ...kubeconfig, ...change } });
  const closed = { status: 0, message: "ECONNREFUSED" };

  test("fails in system:masters, also as a second group", () => {
    const certificatePems = [selfSigned("/O=people/O=system:masters/CN=admin").certPem];
    expect(notPassing(judged({ certificatePems }))).toEqual({ "masters-kubeconfig": "fail" });
  });

  test("fails without its rights", () => {
    expect(notPassing(judged({ signIn: { status: 403, message: "" } }))).toEqual({ kubeconfig: "fail" });
  });

  test("may lack a credential only if the stack has turned it off", () => {
    const empty = { ...evidence(), kubeconfig: { certificatePems: [], viaProxy: false } };
    expect(notPassing(judge(empty))).toEqual({ kubeconfig: "fail" });
    const off = judge({ ...empty, inventory: { ...empty.inventory, adminKubeconfig: false } });
    expect([off.verdict, notPassing(off)]).toEqual(["pass", { kubeconfig: "unused" }]);
  });

  test("only warns when the API is private, unless a proxy should have reached it", () => {
    expect(notPassing(judged({ signIn: closed }))).toEqual({ kubeconfig: "warn" });
    expect(judged({ signIn: closed }).verdict).toBe("pass");
    expect(judged({ signIn: closed, viaProxy: true }).verdict).toBe("incomplete");
  });
});

describe("a check that could not run is not a pass", () => {
  // gather.ts judges list-nodes.
  const clusterFacts = Object.keys(healthyCluster).filter((name) => name !== "list-nodes");
  const everyFact = [
    ...nodes.slice(0, 2).flatMap((node) => Object.keys(healthyHost(node)).map((name) => [node.name, name])),
    ...clusterFacts.map((name) => ["cluster", name]),
  ];

  test.each(everyFact)("%s printed no %s", (where, name) => {
    expect(judge(evidence({ [where]: { [name]: undefined } })).verdict).toBe("incomplete");
  });

  test.each<[string, string, Printed]>([
    ["refusals of a credential that does not work", "w1", { "signed-in": ["401"] }],
    ["a server error", "w1", { "read-secret": ["500"] }],
    ["a silent kubelet", "w1", { "kubelet-anonymous": ["000"] }],
    ["a refusal that is not the roster's", "cluster", { "undeclared-node": ["403", "cannot impersonate"] }],
    ["a refusal that is not the plugin's", "cp1", { "unentitled-owner": ["403", "cannot impersonate"] }],
    ["a Secret that could not be made", "cluster", { "owner-reference": ["default", "unprepared", "403"] }],
    ["a failed survey", "w1", { survey: ["core", "1", "sshd refuses its configuration"] }],
    ["a step at work", "w1", { "step-running": [] }],
  ])("%s", (_, where, printed) => {
    expect(judge(evidence({ [where]: printed })).verdict).toBe("incomplete");
  });

  test("a cluster whose objects could not be read", () => {
    expect(notPassing(judge({ ...evidence(), pathsToCluster: new Error("no") }))).toEqual({
      "blast-radius": "unknown",
    });
  });

  test("a dead node is named once, and hides no breach elsewhere", () => {
    const report = judge(evidence({ w2: new Error("timed out"), w1: { "masters-files": ["1", "/x"] } }));
    expect(report.verdict).toBe("fail");
    expect(notPassing(report)).toMatchObject({ "masters-files": "fail", "kubelet-callers": "unknown" });
    expect(notPassing(report)).not.toHaveProperty("roster");
    expect(formatReport(report).match(/w2: timed out/g)).toHaveLength(1);
  });

  test("output that lost either end is refused, and a login banner is not", () => {
    const output = print(healthyCluster);
    expect(() => Facts.parse(output.slice(3))).toThrow("incomplete");
    expect(() => Facts.parse(output.slice(0, -3))).toThrow("incomplete");
    expect(Facts.parse(`Welcome\n${output}\n`.replaceAll("\n", "\r\n")).answer("list-nodes").status).toBe(200);
  });
});

describe("warnings leave the verdict alone", () => {
  test("a certificate near its end", () => {
    const report = judge({ ...evidence(), warnDays: 400 });
    expect([report.verdict, notPassing(report)]).toEqual(["pass", { expiry: "warn" }]);
  });

  test("a worker that leads to the cluster", () => {
    const [{ paths }] = analyse(new Fixture().pod("kube-system/boss", "w1").objects, "w1").nodes;
    const report = judge({ ...evidence(), pathsToCluster: new Map([["w1", paths]]) });
    expect([report.verdict, notPassing(report)]).toEqual(["pass", { "blast-radius": "warn" }]);
    expect(formatReport(report)).toContain("w1: runs pod kube-system/boss → account kube-system/boss; may do anything");
  });

  test("another way into an account", () => {
    const survey = ["core", "0", "account core", declaredKey, "other TrustedUserCAKeys /etc/ssh/ca.pub"];
    const report = judge(evidence({ w1: { survey } }));
    expect([report.verdict, notPassing(report)]).toEqual(["pass", { "other-logins": "warn" }]);
    expect(formatReport(report)).toContain("TrustedUserCAKeys /etc/ssh/ca.pub");
  });

  test.each([
    [[], {}],
    [["the Run Command a"], { "bootstrap-files": "fail" }],
    [new Error("403"), { "bootstrap-files": "unknown" }],
  ])("a platform that answers %s when asked for leftovers", (leftovers, expected) => {
    const given = evidence();
    given.hosts[2].leftovers = leftovers;
    expect(notPassing(judge(given))).toEqual(expected);
  });

  test.each(["warn", "fail"] as const)("a kind's retention check may %s", (status) => {
    const given = evidence({ w2: { retention: ["kept"] } });
    given.hosts[2].retention = { probe: "true", judge: (detail) => ({ status, detail }) };
    expect(notPassing(judge(given))).toEqual({ "bootstrap-files": status });
  });

  test.each<[string, string[] | undefined, () => any]>([
    ["whose probe failed", undefined, () => ({ status: "pass", detail: "" })],
    ["that invents a status", ["x"], () => ({ status: "fine", detail: "" })],
    ["that throws", ["x"], () => JSON.parse("{")],
  ])("a kind's retention check %s did not run", (_, retention, judgeKind) => {
    const given = evidence({ w2: { retention } });
    given.hosts[2].retention = { probe: "true", judge: judgeKind };
    expect(notPassing(judge(given))).toEqual({ "bootstrap-files": "unknown" });
  });
});

test("a host cannot write control codes to the terminal", () => {
  expect(formatReport(judge(evidence({ w1: { "masters-files": ["1", "/\u001b[2J"] } })))).not.toContain("\u001b");
});
