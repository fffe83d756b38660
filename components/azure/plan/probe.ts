import { clusterSettingsSchema } from "../../plan/settings";
import { API_PORT } from "./settings";

export interface Probe {
  name: string;
  protocol: "Https" | "Tcp";
  port: number;
  requestPath?: string;
  intervalInSeconds: number;
  probeThreshold: number;
}

/** Azure's probe speaks TLS 1.2 at most, so of an API server that takes only 1.3 it can ask just whether it listens. */
export function apiProbe(apiServer: unknown): Probe {
  // A wrong value is refused where it is used.
  const flags = clusterSettingsSchema.shape.apiServer.safeParse(apiServer).data?.extraArgs;
  const probe = { name: "ready", port: API_PORT, intervalInSeconds: 5, probeThreshold: 1 };
  if (flags?.["tls-min-version"] === "VersionTLS13") return { ...probe, protocol: "Tcp" };
  return { ...probe, protocol: "Https", requestPath: "/readyz" };
}
