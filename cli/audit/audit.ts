import { openApi } from "./api";
import { ifSeen } from "./gap";
import { gather, type GatherOptions } from "./gather";
import { readInventory } from "./inventory";
import { judge, safe } from "./judge";
import { readContext } from "./kubeconfig";
import { type AuditReport, type Tolerance, verdictOn } from "./report";

export interface AuditOptions extends GatherOptions, Tolerance {
  kubeconfig: string;
  context?: string;
  inventory?: string;
  proxyUrl?: string;
  /** Seconds that one request may take. */
  timeout: number;
}

export async function audit(options: AuditOptions): Promise<AuditReport> {
  const context = readContext(options.kubeconfig, options.context);
  const hosts = options.inventory === undefined ? undefined : readInventory(options.inventory);
  const cluster = { ...context.cluster, "proxy-url": options.proxyUrl ?? context.cluster["proxy-url"] };
  if (cluster["insecure-skip-tls-verify"])
    console.error("bulkhead: the kubeconfig does not verify the server, so anyone on the way could forge this audit.");

  const evidence = await gather(await openApi({ ...context, cluster }, options.timeout), hosts, options);
  const checks = await judge(evidence);
  const { accept, allowUnchecked, strict } = options;
  const tolerance = { accept, allowUnchecked, strict };
  const user = ifSeen(evidence.caller)?.username;
  return {
    context: safe(context.name),
    server: new URL(cluster.server).origin,
    user: user && safe(user),
    checkedAt: new Date().toISOString(),
    verdict: verdictOn(checks, tolerance),
    tolerance,
    checks,
    blastRadius: ifSeen(evidence.radius)?.report ?? null,
  };
}
