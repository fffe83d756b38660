import { parse } from "yaml";
import { z } from "zod";
import { oneOf, text, url } from "./fields";
import { certificatesPem } from "./pem";
import type { Problem } from "./problems";
import type { ClusterSettings } from "./settings";

export const healthPaths = ["/livez", "/readyz", "/healthz"];

const names = z.array(text).optional();
const stages = z.array(oneOf(["RequestReceived", "ResponseStarted", "ResponseComplete", "Panic"])).optional();

// Strict, since the API server ignores a misspelt selector, and the rule then matches more than was meant.
const rule = z.strictObject({
  level: oneOf(["None", "Metadata", "Request", "RequestResponse"]),
  users: names,
  userGroups: names,
  verbs: names,
  resources: z.array(z.strictObject({ group: text.optional(), resources: names, resourceNames: names })).optional(),
  namespaces: names,
  nonResourceURLs: names,
  omitStages: stages,
  omitManagedFields: z.boolean().optional(),
});
type Rule = z.output<typeof rule>;

const credentialCarriers = [
  { group: "", resource: "secrets", leaksAt: ["Request", "RequestResponse"] },
  { group: "", resource: "serviceaccounts/token", leaksAt: ["RequestResponse"] },
  {
    group: "authentication.k8s.io",
    resource: "tokenreviews",
    leaksAt: ["Request", "RequestResponse"],
    clusterWide: true,
  },
];

/** Whether a rule matches all requests for a resource, some or none. */
function reach(
  candidate: Rule,
  { group, resource, clusterWide }: (typeof credentialCarriers)[number],
): "all" | "some" | "none" {
  const { users, userGroups, verbs, namespaces, resources = [], nonResourceURLs = [] } = candidate;
  const [parent, part] = resource.split("/");
  const spellings = ["*", resource, `${parent}/*`, ...(part ? [`*/${part}`] : [])];
  const matching = resources.filter(
    (entry) =>
      [group, "*"].includes(entry.group ?? "") &&
      (!entry.resources?.length || entry.resources.some((name) => spellings.includes(name))),
  );
  if (nonResourceURLs.length > 0 || (resources.length > 0 && matching.length === 0)) return "none";
  if (clusterWide && namespaces?.length && !namespaces.includes("")) return "none";
  const byName = matching.length > 0 && matching.every((entry) => entry.resourceNames?.length);
  return byName || [users, userGroups, verbs, namespaces].some((selector) => selector?.length) ? "some" : "all";
}

function refuseCredentialBodies(rules: Rule[], context: z.RefinementCtx): void {
  for (const carrier of credentialCarriers) {
    const logsBody = (candidate: Rule): boolean =>
      carrier.leaksAt.includes(candidate.level) && reach(candidate, carrier) !== "none";
    // The first rule that matches a request decides.
    const index = rules.findIndex((candidate) => logsBody(candidate) || reach(candidate, carrier) === "all");
    if (index < 0 || !logsBody(rules[index]!)) continue;
    const earlier = `{ level: Metadata, resources: [{ group: "${carrier.group}", resources: [${carrier.resource}] }] }`;
    const message = `This would log the contents of ${carrier.resource}. Put this rule before it: ${earlier}`;
    context.addIssue({ code: "custom", path: [index], message });
  }
}

const policySchema = z.strictObject({
  apiVersion: z.literal("audit.k8s.io/v1").default("audit.k8s.io/v1"),
  kind: z.literal("Policy").default("Policy"),
  metadata: z.unknown().optional(),
  omitStages: stages,
  omitManagedFields: z.boolean().optional(),
  rules: z.array(rule).min(1, "Give at least one rule.").superRefine(refuseCredentialBodies),
});

const policy = z
  .unknown()
  .transform((given, context): unknown => {
    try {
      return typeof given === "string" ? parse(given) : given;
    } catch (error) {
      context.addIssue(`This is not YAML: ${(error as Error).message.split("\n")[0]}`);
      return z.NEVER;
    }
  })
  .pipe(policySchema);

export const auditSchema = z.strictObject({
  policy: policy.optional().describe("An audit Policy, as YAML text or a map, in place of Bulkhead's."),
  webhook: z
    .strictObject({
      url: url(/^https$/).describe("Where batches of events are posted, over https."),
      caCertPem: certificatesPem.optional().describe("Its CA, if that is private."),
      token: text
        .pipe(z.string().regex(/^[!-~]+$/, "Give the token alone, with no space."))
        .optional()
        .describe("A bearer token; set it with `--secret`."),
    })
    .optional(),
});

export function auditProblems({ audit, hardening }: Partial<ClusterSettings>): Problem[] {
  if (!audit?.policy || audit.webhook || hardening?.auditLog !== false) return [];
  return [
    { key: "audit.policy", message: "No event would go anywhere. Turn hardening.auditLog on, or set audit.webhook." },
  ];
}

/** Bodies are logged for changes of rights alone, so no Secret, token or pod environment reaches the log. */
const defaultPolicy = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [
    { level: "None", nonResourceURLs: healthPaths.map((path) => `${path}*`) },
    { level: "None", verbs: ["get", "update"], resources: [{ group: "coordination.k8s.io", resources: ["leases"] }] },
    {
      level: "Request",
      verbs: ["create", "update", "patch", "delete"],
      resources: [{ group: "rbac.authorization.k8s.io" }, { group: "admissionregistration.k8s.io" }],
    },
    { level: "Metadata" },
  ],
};

export const auditPolicy = ({ audit }: ClusterSettings): object => audit.policy ?? defaultPolicy;

/** The API server takes its way to the webhook as a kubeconfig. */
export function auditWebhookConfig({ audit: { webhook } }: ClusterSettings): string | undefined {
  if (!webhook) return undefined;
  const ca = webhook.caCertPem && Buffer.from(webhook.caCertPem).toString("base64");
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    "current-context": "audit",
    clusters: [{ name: "audit", cluster: { server: webhook.url, "certificate-authority-data": ca } }],
    users: [{ name: "audit", user: { token: webhook.token } }],
    contexts: [{ name: "audit", context: { cluster: "audit", user: "audit" } }],
  });
}
