import { stringify } from "yaml";
import type { ClusterSettings } from "./settings";

const healthPaths = ["/livez", "/readyz", "/healthz"];

function authentication({ hardening, oidc }: ClusterSettings): object {
  return {
    apiVersion: "apiserver.config.k8s.io/v1beta1",
    kind: "AuthenticationConfiguration",
    anonymous: { enabled: true, conditions: hardening.restrictAnonymous ? healthPaths.map((path) => ({ path })) : [] },
    jwt: oidc && [
      {
        issuer: { url: oidc.issuerUrl, audiences: [oidc.clientId], certificateAuthority: oidc.caCertPem },
        claimMappings: {
          username: { claim: oidc.usernameClaim, prefix: oidc.prefix },
          groups: { claim: oidc.groupsClaim, prefix: oidc.prefix },
        },
      },
    ],
  };
}

function admission({ hardening }: ClusterSettings): object {
  const configuration = {
    apiVersion: "pod-security.admission.config.k8s.io/v1",
    kind: "PodSecurityConfiguration",
    defaults: { enforce: "baseline", warn: "restricted", audit: "restricted" },
    exemptions: { namespaces: ["kube-system"] },
  };
  return {
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "AdmissionConfiguration",
    plugins: hardening.podSecurity ? [{ name: "PodSecurity", configuration }] : [],
  };
}

/** Bodies are logged for changes of rights alone, so no Secret, token or pod environment reaches the log. */
const audit = {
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

/** Keys stay readable until they are shed, for old backups. `keys` start at number `oldest`; 0 writes plain text. */
export function encryptionConfiguration(keys: string[], oldest: number, writeWith: number): object {
  const providers = [
    { identity: {} },
    ...keys.map((secret, index) => ({ secretbox: { keys: [{ name: `key${index + oldest}`, secret }] } })),
  ];
  providers.unshift(...providers.splice(writeWith && writeWith - oldest + 1, 1));
  return {
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "EncryptionConfiguration",
    resources: [{ resources: ["secrets"], providers }],
  };
}

export const writingKey = (settings: ClusterSettings): number =>
  settings.hardening.encryptSecrets ? settings.encryptionKey : 0;

export function apiServerFiles(settings: ClusterSettings, encryptionKeys: string[]): Record<string, string> {
  // Kubernetes reads YAML 1.1, where a bare `no` is not text.
  const yaml = (value: object): string => stringify(value, { version: "1.1" });
  return {
    "authentication.yaml": yaml(authentication(settings)),
    "admission.yaml": yaml(admission(settings)),
    "audit.yaml": yaml(audit),
    "encryption.yaml": stringify(
      encryptionConfiguration(encryptionKeys, settings.trust.oldestEncryptionKey, writingKey(settings)),
    ),
  };
}
