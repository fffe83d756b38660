import { z } from "zod";
import { dnsName, dnsNamePattern, text } from "./fields";
import { certificatesPem } from "./pem";
import type { Problem } from "./problems";
import type { ClusterSettings } from "./settings";

const registryName = z
  .string()
  .trim()
  .toLowerCase()
  .overwrite((name) => name.replace(/^https:\/\/|\/+$/g, ""))
  .refine(
    (name) => dnsNamePattern.test(name.replace(/:\d+$/, "")),
    "Give the registry as an image names it, with no path: registry.example.com or 10.0.0.5:5000.",
  );

const registry = z
  .strictObject({
    username: text
      .pipe(z.string().regex(/^[^:\s]+$/, "Give a name with no colon or space."))
      .optional()
      .describe("The account that pulls."),
    password: text.pipe(z.string().min(1)).optional().describe("Its password or token; set it with `--secret`."),
    caCertPem: certificatesPem.optional().describe("The registry's CA, if it is private."),
    pools: z
      .array(dnsName)
      .min(1, "Name a pool, or remove the key to reach every node.")
      .optional()
      .describe("The pools that are sent this entry. Without it, every node."),
  })
  .refine(({ username, password }) => !username === !password, "Give both username and password, or neither.")
  .refine(({ password, caCertPem }) => password ?? caCertPem, "Give username and password, caCertPem, or all three.");

export const registriesSchema = z.record(registryName, registry).default({});
export type Registries = z.output<typeof registriesSchema>;

const sentTo = (registries: Registries, pool = ""): [string, Registries[string]][] =>
  Object.entries(registries)
    .filter(([, { pools }]) => pools?.includes(pool) ?? true)
    .sort(([a], [b]) => (a < b ? -1 : 1));

/** In the form of Docker's config.json, which the kubelet reads. It knows Docker Hub by the name of its old index. */
export function registryLogins(registries: Registries, pool?: string): string | undefined {
  const auths = sentTo(registries, pool).flatMap(([name, { username, password }]) =>
    password ? [[name === "docker.io" ? "index.docker.io" : name, { username, password }]] : [],
  );
  return auths.length > 0 ? JSON.stringify({ auths: Object.fromEntries(auths) }) : undefined;
}

/** The name of a step's file cannot hold a colon. */
export function registryCaFiles(registries: Registries, pool?: string): Record<string, string> {
  return Object.fromEntries(
    sentTo(registries, pool).flatMap(([name, { caCertPem }]) =>
      caCertPem ? [[`registry-ca.${name.replace(":", "_")}`, caCertPem]] : [],
    ),
  );
}

/** containerd answers a mirror's challenge with the login of the registry that it mirrors. */
export function registryProblems({ registries = {}, registryMirrors = {} }: Partial<ClusterSettings>): Problem[] {
  const message = "Its mirror would be sent this login in the clear. Give registryMirrors an https URL for it.";
  return Object.entries(registries)
    .filter(([name, { password }]) => password && /^http:/i.test(registryMirrors[name] ?? ""))
    .map(([name]) => ({ key: `registries["${name}"]`, message }));
}
