import YAML from "yaml";
import { z } from "zod";

const clusterSchema = z.looseObject({
  server: z.string(),
  "certificate-authority-data": z.string(),
  "proxy-url": z.string().optional(),
  "tls-server-name": z.string().optional(),
});
/** Empty where the shared admin kubeconfig is turned off. */
const userSchema = z.object({
  "client-certificate-data": z.string().default(""),
  "client-key-data": z.string().default(""),
});
const kubeconfigSchema = z.looseObject({
  clusters: z.array(z.object({ name: z.string(), cluster: clusterSchema })),
  users: z.array(z.object({ name: z.string(), user: userSchema })),
  contexts: z.array(z.object({ name: z.string(), context: z.object({ cluster: z.string(), user: z.string() }) })),
  "current-context": z.string(),
});

export type Kubeconfig = z.output<typeof kubeconfigSchema>;

/** Reads the stack's `kubeconfig` output. */
export function parseKubeconfig(text: string): Kubeconfig {
  // The parser's own errors quote the text, which holds a private key.
  const document = YAML.parseDocument(text);
  const parsed = kubeconfigSchema.safeParse(document.errors.length === 0 ? document.toJS() : undefined);
  if (!parsed.success)
    throw new Error("The stack's `kubeconfig` output is not a kubeconfig with embedded certificates.");
  return parsed.data;
}

export function currentEntries(kubeconfig: Kubeconfig): {
  cluster: z.output<typeof clusterSchema>;
  user: z.output<typeof userSchema>;
} {
  const context = kubeconfig.contexts.find(({ name }) => name === kubeconfig["current-context"])?.context;
  const cluster = kubeconfig.clusters.find(({ name }) => name === context?.cluster)?.cluster;
  const user = kubeconfig.users.find(({ name }) => name === context?.user)?.user;
  if (!cluster || !user) throw new Error("The stack's `kubeconfig` output has no current context.");
  return { cluster, user };
}
