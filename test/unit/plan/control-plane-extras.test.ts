import { auditPolicy, auditProblems } from "../../../components/plan/audit";
import { extraFiles, extraVolumes } from "../../../components/plan/extra-files";
import { clusterConfiguration } from "../../../components/plan/kubeadm";
import { parseOrRefuse } from "../../../components/plan/problems";
import { clusterSettingsSchema } from "../../../components/plan/settings";
import { imagesFile } from "../../../components/plan/steps";

const parse = (given: object) => parseOrRefuse(clusterSettingsSchema, { kubernetesVersion: "1.34.3", ...given });
const withRules = (...rules) => parse({ audit: { policy: { rules } } });
const on = (level, resources, more = {}, group = "") => ({ level, resources: [{ group, resources }], ...more });

describe("an audit policy", () => {
  const shields = [
    on("Metadata", ["secrets", "serviceaccounts/token"]),
    on("None", ["tokenreviews"], {}, "authentication.k8s.io"),
  ];

  test("is the same as text with CRLF and as a map", () => {
    const text = parse({ audit: { policy: "kind: Policy\r\n\r\nrules:\r\n- level: metadata \r\n" } });
    expect(auditPolicy(text)).toEqual(auditPolicy(withRules({ level: "Metadata" })));
  });

  test.each([
    ["Bulkhead's own", (auditPolicy(parse({})) as any).rules],
    ["every body, after the credentials are set aside", [...shields, { level: "RequestResponse" }]],
    ["the request for a token, which holds none", [on("Request", ["serviceaccounts/token"])]],
    ["bodies of other things", [on("RequestResponse", ["pods", "serviceaccounts"])]],
    ["bodies of plain URLs", [{ level: "RequestResponse", nonResourceURLs: ["/version"] }]],
  ])("may log %s", (_, rules) => {
    expect(auditPolicy(withRules(...rules))).toMatchObject({ rules });
  });

  test.each([
    ["secrets", [{ level: "Request" }]],
    ["secrets", [on("Request", [])]],
    ["secrets", [on("Metadata", ["secrets"], { verbs: ["get"] }), on("Request", ["*"])]],
    ["serviceaccounts/token", [on("RequestResponse", ["*/token"])]],
    ["tokenreviews", [shields[0], { level: "Request" }]],
  ])("may not log the contents of %s", (resource, rules) => {
    expect(() => withRules(...rules)).toThrow(`This would log the contents of ${resource}.`);
  });

  test("needs somewhere to go", () => {
    const policy = { rules: [{ level: "Metadata" }] };
    const problems = (audit) => auditProblems(parse({ audit, hardening: { auditLog: false } }));
    expect(problems({ policy })).toHaveLength(1);
    expect(problems({ policy, webhook: { url: "https://audit.example.com" } })).toEqual([]);
  });
});

test("a webhook's token is in the API server's own folder, and not in what the cluster keeps of kubeadm's config", () => {
  const settings = parse({ audit: { webhook: { url: "https://audit.example.com", token: " t0ken\r\n" } } });
  expect(extraFiles(settings)).toEqual({
    "extra.kube-apiserver.audit-webhook.yaml": expect.stringContaining('"t0ken"'),
  });
  expect(extraVolumes(settings, "scheduler")).toEqual([]);
  expect(JSON.stringify(clusterConfiguration(settings))).not.toContain("t0ken");
});

test("etcd's flags do not prepare a host again", () => {
  expect(imagesFile(parse({ etcd: { extraArgs: { "snapshot-count": 5000 } } }))).toBe(imagesFile(parse({})));
});

test.each([
  [{ audit: { policy: "rules: [" } }, "not YAML"],
  [{ audit: { policy: { rules: [{ level: "None", user: ["x"] }] } } }, "user"],
  [{ audit: { webhook: { url: "http://audit.example.com" } } }, "audit.webhook.url"],
  [{ apiServer: { extraFiles: { "../ca.crt": "x" } } }, "with no folder"],
  [{ apiServer: { extraVolumes: [{ hostPath: "/etc" }] } }, "would cover files"],
  [{ scheduler: { extraVolumes: [{ hostPath: "/a", mountPath: "/b/" }, { hostPath: "/b" }] } }, "share a mountPath"],
  [{ etcd: { extraArgs: { "--Client-Cert-Auth": false } } }, "to keep its guarantees"],
  [{ etcd: { extraArgs: { "listen-metrics-urls": "http://10.0.0.1:2381" } } }, "health is read there"],
])("%j is refused: %s", (given, message) => {
  expect(() => parse(given)).toThrow(message);
});
