import YAML from "yaml";
import { z } from "zod";

const clusterSchema = z.strictObject({
  server: z.string(),
  "certificate-authority-data": z.string().optional(),
  "tls-server-name": z.string().optional(),
  "proxy-url": z.string().optional(),
});

const userSchema = z.strictObject({
  "client-certificate-data": z.string().optional(),
  "client-key-data": z.string().optional(),
  token: z.string().optional(),
});

const contextSchema = z.object({ cluster: z.string(), user: z.string(), namespace: z.string().optional() });
const entries = z.array(z.looseObject({ name: z.string() }));
const fileSchema = z.object({
  "current-context": z.string().optional(),
  clusters: entries,
  users: entries,
  contexts: entries,
});

export interface Kubeconfig {
  cluster: z.infer<typeof clusterSchema>;
  user: z.infer<typeof userSchema>;
  namespace?: string;
}

/** The entries that a context selects. Errors never quote the text, which holds a key. */
export function readKubeconfig(text: string, contextName?: string): Kubeconfig {
  const file = parse(fileSchema, YAML.parse(text, { prettyErrors: false }), "file");
  const entry = (kind: "cluster" | "user" | "context", name: string | undefined): unknown =>
    file[`${kind}s`].find((candidate) => candidate.name === name)?.[kind];
  const context = parse(contextSchema, entry("context", contextName ?? file["current-context"]), "context");
  return {
    cluster: parse(clusterSchema, entry("cluster", context.cluster), "cluster"),
    user: parse(userSchema, entry("user", context.user), "user"),
    namespace: context.namespace,
  };
}

function parse<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const { data, error } = schema.safeParse(value);
  if (error) throw new Error(`the stand-in cannot use the kubeconfig's ${what}: ${z.prettifyError(error)}`);
  return data;
}
