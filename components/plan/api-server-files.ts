import { stringify } from "yaml";
import { auditPolicy, healthPaths } from "./audit";
import type { ClusterSettings } from "./settings";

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
    "audit.yaml": yaml(auditPolicy(settings)),
    "encryption.yaml": stringify(
      encryptionConfiguration(encryptionKeys, settings.trust.oldestEncryptionKey, writingKey(settings)),
    ),
  };
}
