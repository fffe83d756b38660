import { stringify } from "yaml";

export interface KubeconfigPlan {
  /** A context for each; the first is the current one. */
  servers: { name: string; endpoint: string }[];
  caCertPem: string;
  /** Without a certificate the file only says where the cluster is. */
  user: { name: string; certPem?: string; keyPem?: string };
  proxyUrl?: string;
}

export function kubeconfig({ servers, caCertPem, user, proxyUrl }: KubeconfigPlan): string {
  const base64 = (pem?: string): string | undefined => pem && Buffer.from(pem).toString("base64");
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: servers.map(({ name, endpoint }) => ({
      name,
      cluster: {
        server: `https://${endpoint}`,
        "certificate-authority-data": base64(caCertPem),
        "proxy-url": proxyUrl,
      },
    })),
    users: [
      {
        name: user.name,
        user: { "client-certificate-data": base64(user.certPem), "client-key-data": base64(user.keyPem) },
      },
    ],
    contexts: servers.map(({ name }) => ({ name, context: { cluster: name, user: user.name } })),
    "current-context": servers[0]?.name,
  };
  return stringify(config, { version: "1.1", lineWidth: 0 });
}
