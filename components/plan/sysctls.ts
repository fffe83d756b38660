import { z } from "zod";
import { text } from "./fields";
import type { Problem } from "./problems";
import type { ClusterSettings } from "./settings";

const forwarding = /^net\.ipv4\.(ip_forward|conf\.[^.]+\.forwarding)$/;
const setByKubelet =
  /^(vm\.(overcommit_memory|panic_on_oom)|kernel\.(panic|panic_on_oops|keys\.root_max(keys|bytes)))$/;

const key = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z]+(\.[\w/-]+)+$/, "Give a sysctl's name with dots, such as vm.max_map_count.")
  .refine((name) => !forwarding.test(name), "Bulkhead sets this itself, for the pod network. Remove it.")
  .refine((name) => !setByKubelet.test(name), "The kubelet sets this whenever it starts. Remove it.");

const value = text.pipe(
  z
    .string("Give a number or text.")
    .regex(/^[\t -~]+$/, "Give a value on one line.")
    .overwrite((given) => given.replace(/\s+/g, " ")),
);

export const sysctlsSchema = z.record(key, value).default({});

export const sysctlLines = (sysctls: Record<string, string>): string =>
  Object.entries(sysctls)
    .map((pair) => pair.join("="))
    .sort()
    .join("\n");

/** With the field of `kubeProxy.conntrack` from which kube-proxy sets each, unless that is zero. */
const setByKubeProxy = new Map([
  ["net.netfilter.nf_conntrack_max", "maxPerCore"],
  ["net.nf_conntrack_max", "maxPerCore"],
  ["net.netfilter.nf_conntrack_tcp_timeout_established", "tcpEstablishedTimeout"],
  ["net.netfilter.nf_conntrack_tcp_timeout_close_wait", "tcpCloseWaitTimeout"],
]);

export function sysctlProblems({ sysctls, pools = {}, kubeProxy, podNetwork }: Partial<ClusterSettings>): Problem[] {
  if (podNetwork?.kubeProxy === false) return [];
  const conntrack = Object(kubeProxy?.conntrack) as Record<string, unknown>;
  const given = [sysctls ?? {}, ...Object.values(pools).map((pool) => pool.sysctls)].flatMap(Object.keys);
  return [...new Set(given)].flatMap((name) => {
    const field = setByKubeProxy.get(name);
    if (!field || /^0s?$/.test(String(conntrack[field]))) return [];
    const message = `kube-proxy sets ${name} whenever it starts. Use kubeProxy.conntrack.${field}, or make that zero.`;
    return { key: "sysctls", message };
  });
}
