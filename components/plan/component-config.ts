import leven from "leven";
import semver from "semver";
import { z } from "zod";
import { type Group, kubeletFields, kubeletFieldSince, kubeProxyFields } from "./component-fields";
import { type Path, readValue } from "./component-values";
import { keyOf } from "./problems";
import type { ClusterSettings } from "./settings";

export const owned = "Bulkhead sets this itself, to keep its guarantees. Remove it.";

const kubeletReserved = [
  "authentication",
  "authorization",
  "cgroupDriver",
  "readOnlyPort",
  "rotateCertificates",
  "serverTLSBootstrap",
  "tlsCertFile",
  "tlsPrivateKeyFile",
];

type Fields = Record<string, unknown>;

const componentConfig = (fields: Group, reserved: string[]): z.ZodDefault<z.ZodType<Fields, Fields>> =>
  z
    .record(
      z.string().refine((field) => !["apiVersion", "kind", ...reserved].includes(field), owned),
      z.unknown(),
    )
    .transform((given, context) => {
      const { value, wrong } = readValue(fields, given);
      for (const issue of wrong) context.addIssue({ code: "custom", ...issue });
      return value as Fields;
    })
    .default({});

export const kubeletSchema = componentConfig(kubeletFields, kubeletReserved);
export const kubeProxySchema = componentConfig(kubeProxyFields, ["clusterCIDR"]);

const simple = (name: string): string => name.toLowerCase().replace(/[^a-z0-9]/g, "");

/** The nearest of `known`, whatever the case and hyphens. A longer name may have more slips in it. */
export function likelySpelling(key: string, known: string[]): string | undefined {
  const distance = (name: string): number => leven(simple(key), simple(name));
  const [nearest] = known.toSorted((a, b) => distance(a) - distance(b));
  return nearest !== undefined && distance(nearest) <= Math.min(3, Math.ceil(key.length / 4)) ? nearest : undefined;
}

/** For a key such as `strictARP`, written one level too high. */
const placesOf = (key: string, { fields }: Group): string[] =>
  [...fields].flatMap(([name, type]) =>
    typeof type === "object" && "fields" in type && type.fields.has(key) ? `${name}.${key}` : [],
  );

function unknownKeyWarnings(program: string, fields: Group, given: Fields, prefix: Path): string[] {
  return readValue(fields, given).unknown.map(({ path, known }) => {
    const key = String(path.at(-1));
    const places = path.length === 1 ? placesOf(key, fields) : [];
    const meant = places.join(" or ") || likelySpelling(key, known);
    const hint = meant ? `Did you mean ${meant}?` : "Check its spelling, unless it is newer than Bulkhead.";
    return `${keyOf([...prefix, ...path])}: Unknown key, and ${program} ignores one that it does not know. ${hint}`;
  });
}

/** For one parsed map of kubelet settings, which stands in the config at `path`, such as ["pools", "gpu", "kubelet"]. */
export function kubeletWarnings(kubelet: Fields, path: Path, kubernetesVersion: string): string[] {
  const early = Object.keys(kubelet).flatMap((key) => {
    const since = kubeletFieldSince.get(key);
    if (!since || semver.gte(kubernetesVersion, `${since}.0`)) return [];
    return `${keyOf([...path, key])}: Came with Kubernetes ${since}, so the kubelet of ${kubernetesVersion} ignores it.`;
  });
  return [...unknownKeyWarnings("the kubelet", kubeletFields, kubelet, path), ...early];
}

export const unknownFieldWarnings = ({ kubelet, pools, kubeProxy, kubernetesVersion }: ClusterSettings): string[] => [
  ...kubeletWarnings(kubelet, ["kubelet"], kubernetesVersion),
  ...Object.entries(pools).flatMap(([name, pool]) =>
    kubeletWarnings(pool.kubelet, ["pools", name, "kubelet"], kubernetesVersion),
  ),
  ...unknownKeyWarnings("kube-proxy", kubeProxyFields, kubeProxy, ["kubeProxy"]),
];
