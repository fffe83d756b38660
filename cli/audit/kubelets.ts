// The settings that decide who may call a kubelet.
import pLimit from "p-limit";
import YAML from "yaml";
import { z } from "zod";
import type { Api } from "./api";
import { attempt, Gap, type Observed } from "./gap";

/** A kubelet that is down holds its request until the timeout, and must not hold up the rest. */
const AT_ONCE = 50;

const settingsSchema = z.object({
  authentication: z.object({ anonymous: z.object({ enabled: z.boolean().optional() }).optional() }).optional(),
  authorization: z.object({ mode: z.string().optional() }).optional(),
  readOnlyPort: z.number().optional(),
});
export type KubeletSettings = z.output<typeof settingsSchema>;

/** A running kubelet has filled in every default, so an answer without these is not one. */
const configzSchema = z.object({
  kubeletconfig: settingsSchema.extend({
    authentication: z.object({ anonymous: z.object({ enabled: z.boolean() }) }),
    authorization: z.object({ mode: z.enum(["Webhook", "AlwaysAllow"]) }),
  }),
});

/** What each kubelet runs with, flags included. */
export async function readKubelets(api: Api, nodes: string[]): Promise<Map<string, Observed<KubeletSettings>>> {
  const limit = pLimit(AT_ONCE);
  async function read(node: string): Promise<[string, Observed<KubeletSettings>]> {
    const path = `/api/v1/nodes/${encodeURIComponent(node)}/proxy/configz`;
    const answer = await attempt("get nodes/proxy", api.get<unknown>(path));
    if (answer instanceof Gap) return [node, answer];
    const settings = configzSchema.safeParse(answer).data?.kubeletconfig;
    return [node, settings ?? new Gap("its /configz holds no kubelet's settings", "Read them on the host.")];
  }
  return new Map(await Promise.all(nodes.map((node) => limit(read, node))));
}

/** What kubeadm gives a node that joins or is upgraded. */
export function templateIn({ kubelet = "" }: Record<string, string>): KubeletSettings | undefined {
  const document = YAML.parseDocument(kubelet, { logLevel: "error" });
  try {
    return settingsSchema.safeParse(document.toJS()).data;
  } catch {
    return undefined;
  }
}
