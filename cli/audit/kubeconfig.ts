// Picks one context out of a user's kubeconfig, in the form that the official client reads as kubectl would.
import path from "node:path";
import { z } from "zod";
import { text } from "../../components/plan/fields";
import { keyOf } from "../../components/plan/problems";
import { sampleOf } from "../verify/facts";
import { readText, readYamlMap } from "./files";

const word = z.string().trim();
const optional = word.nullish().transform((value) => value || undefined);
const entries = z
  .array(z.looseObject({ name: text }))
  .nullish()
  .transform((list) => list ?? []);

const fileSchema = z.object({
  clusters: entries,
  users: entries,
  contexts: entries,
  "current-context": text.nullish(),
});
const contextSchema = z.object({ cluster: text, user: text });
const clusterSchema = z.looseObject({
  server: word,
  "certificate-authority": optional,
  "certificate-authority-data": optional,
  "insecure-skip-tls-verify": z.boolean().nullish(),
  "proxy-url": optional,
  "tls-server-name": optional,
});
const userSchema = z.looseObject({
  token: optional,
  tokenFile: optional,
  "client-certificate": optional,
  "client-key": optional,
  "as-groups": z.array(word).nullish(),
  exec: z
    .looseObject({
      apiVersion: optional,
      command: word,
      args: z.array(z.coerce.string()).nullish(),
      env: z.array(z.object({ name: word, value: z.coerce.string() })).nullish(),
      provideClusterInfo: z.boolean().nullish(),
    })
    .nullish(),
});

type ClusterEntry = z.output<typeof clusterSchema>;
type UserEntry = z.output<typeof userSchema>;

export interface Context {
  name: string;
  cluster: ClusterEntry;
  user: UserEntry;
}

/** The client does not tell a plugin what kubectl does, and some refuse to run without it. */
function pluginOf(exec: NonNullable<UserEntry["exec"]>, cluster: ClusterEntry, folder: string): UserEntry["exec"] {
  const { extensions, ...known } = cluster;
  const config = entries.safeParse(extensions).data?.find(({ name }) => name === "client.authentication.k8s.io/exec");
  const spec = {
    interactive: false,
    cluster: exec.provideClusterInfo ? { ...known, config: config?.extension } : undefined,
  };
  const value = JSON.stringify({ apiVersion: exec.apiVersion, kind: "ExecCredential", spec });
  return {
    command: /[\\/]/.test(exec.command) ? path.resolve(folder, exec.command) : exec.command,
    apiVersion: exec.apiVersion,
    args: exec.args ?? [],
    env: [...(exec.env ?? []), { name: "KUBERNETES_EXEC_INFO", value }],
  };
}

export function readContext(file: string, chosen?: string): Context {
  function parsed<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
    const { data, error } = schema.safeParse(value);
    if (!error) return data;
    throw new Error(`${file}: ${keyOf([what, ...error.issues[0]!.path])} is missing or of the wrong type.`);
  }
  const all = parsed(fileSchema, readYamlMap(file), "kubeconfig");
  function entry<T>(kind: "context" | "cluster" | "user", wanted: string, schema: z.ZodType<T>): T {
    const list = all[`${kind}s`];
    const found = list.find(({ name }) => name === wanted);
    if (found) return parsed(schema, found[kind] ?? {}, kind);
    const names = sampleOf(list.map(({ name }) => name)).text;
    throw new Error(`${file} has no ${kind} "${wanted}". It has: ${names || "none"}.`);
  }

  if (all.contexts.length === 0) throw new Error(`${file} has no contexts. Is it a kubeconfig?`);
  const name = chosen?.trim() ?? all["current-context"];
  if (!name) throw new Error(`${file} has no current-context. Name one with --context.`);
  const context = entry("context", name, contextSchema);
  const cluster = entry("cluster", context.cluster, clusterSchema);
  const user = entry("user", context.user, userSchema);
  if (!/^https:\/\//i.test(cluster.server) || !URL.canParse(cluster.server))
    throw new Error(`${file}: the server of "${context.cluster}" must be an https:// URL.`);

  const folder = path.dirname(file);
  const textOf = (named: string): string => readText(path.resolve(folder, named));
  const embedded = (entry: Record<string, unknown>, key: string): object =>
    typeof entry[key] === "string"
      ? { [key]: undefined, [`${key}-data`]: Buffer.from(textOf(entry[key])).toString("base64") }
      : {};
  const whole = { ...cluster, ...embedded(cluster, "certificate-authority") };
  return {
    name,
    cluster: whole,
    user: {
      ...user,
      ...embedded(user, "client-certificate"),
      ...embedded(user, "client-key"),
      token: user.tokenFile ? textOf(user.tokenFile).trim() : user.token,
      exec: user.exec && pluginOf(user.exec, whole, folder),
    },
  };
}
