import { X509Certificate } from "node:crypto";
import type { Agent } from "node:http";
import https from "node:https";
import tls from "node:tls";
import { HttpsProxyAgent } from "https-proxy-agent";
import { SocksProxyAgent } from "socks-proxy-agent";
import { currentEntries, parseKubeconfig } from "../kubeconfig";
import type { KubeconfigEvidence } from "./evidence";
import type { Answer } from "./facts";

const TIMEOUT_MS = 5_000;

const decode = (data: string): string => Buffer.from(data, "base64").toString();

/** kubectl leaves names to a SOCKS proxy to resolve, which this library does only for socks5h. */
export const resolvingRemotely = (proxyUrl: string): string => proxyUrl.replace(/^socks5:/i, "socks5h:");

/** Through a proxy, the agent would hold an IP address's certificate against "localhost". */
export const identityCheckFor =
  (cluster: { server: string; "tls-server-name"?: string }): typeof tls.checkServerIdentity =>
  (_, certificate) =>
    tls.checkServerIdentity(
      cluster["tls-server-name"] ?? new URL(cluster.server).hostname.replace(/^\[|\]$/g, ""),
      certificate,
    );

const agentFor = (proxyUrl: string, signal: AbortSignal): Agent =>
  /^socks5/i.test(proxyUrl)
    ? new SocksProxyAgent(resolvingRemotely(proxyUrl), { timeout: TIMEOUT_MS })
    : new HttpsProxyAgent(proxyUrl, { signal });

/** Reads the exported kubeconfig and signs in with it: the only probe that runs on this machine. */
export async function tryKubeconfig(text: string, proxyOverride?: string): Promise<KubeconfigEvidence> {
  const kubeconfig = parseKubeconfig(text);
  const { cluster, user } = currentEntries(kubeconfig);
  const proxyUrl = proxyOverride ?? cluster["proxy-url"];
  const certificatePems = kubeconfig.users
    .flatMap((entry) => entry.user["client-certificate-data"] || [])
    .map((data) => new X509Certificate(decode(data)).toString());
  const { "client-certificate-data": certificate, "client-key-data": key } = user;
  if (!certificate || !key) return { certificatePems, viaProxy: false };

  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const signIn = await new Promise<Answer>((resolve) => {
    const unanswered = (message: string): void => resolve({ status: 0, message });
    signal.addEventListener("abort", () => unanswered("timed out"));
    const options = {
      ca: decode(cluster["certificate-authority-data"]),
      cert: decode(certificate),
      key: decode(key),
      servername: cluster["tls-server-name"],
      checkServerIdentity: identityCheckFor(cluster),
      agent: proxyUrl ? agentFor(proxyUrl, signal) : false,
      signal,
    };
    https
      .get(`${cluster.server.replace(/\/$/, "")}/api/v1/nodes?limit=1`, options, (response) => {
        // A proxy's own refusal arrives as a response too, but not over TLS.
        if ("encrypted" in response.socket) resolve({ status: response.statusCode ?? 0, message: "" });
        else unanswered(`the proxy gave HTTP ${response.statusCode}`);
        response.destroy();
      })
      .on("error", (error: NodeJS.ErrnoException) => unanswered(error.code ?? error.message));
  });
  return { certificatePems, signIn, viaProxy: Boolean(proxyUrl) };
}
