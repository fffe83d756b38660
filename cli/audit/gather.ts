import { keyId } from "../verify/certificates";
import { type Api, ApiError } from "./api";
import { apiServersIn } from "./api-servers";
import type { Caller, Evidence } from "./evidence";
import { attempt, Gap, ifSeen, type Observed } from "./gap";
import { probeHosts } from "./hosts";
import type { ListedHost } from "./inventory";
import { readKubelets, templateIn } from "./kubelets";
import { readBootstrapTokens, readConfigMap, readLists } from "./lists";
import { findRadius } from "./radius";
import { reviewerThrough } from "./reviews";

export interface GatherOptions {
  parallel: number;
  /** Seconds that one host may take. */
  hostTimeout: number;
}

const SIGNATURE = "jws-kubeconfig-";

/** Also the first call, so a server that is out of reach or refuses the credential ends the audit here. */
function readCaller(api: Api): Promise<Observed<Caller>> {
  const caller = api.review<{ status?: { userInfo?: Partial<Caller> } }>("SelfSubjectReview").then(
    ({ status }) => {
      const { username, groups = [] } = status?.userInfo ?? {};
      if (!username) throw new Error("The server does not answer as a Kubernetes API server does.");
      return { username, groups };
    },
    (error: ApiError) => {
      if (error.status === 401) throw new Error("The API server refuses the kubeconfig's credential (HTTP 401).");
      throw error.status === 0 ? new Error(`The API server cannot be reached: ${error.message}.`) : error;
    },
  );
  return attempt("create selfsubjectreviews", caller);
}

/** The kubeconfig's own CA will not do: behind a proxy it is the proxy's. */
async function readCaKeys(api: Api): Promise<Observed<string[]>> {
  const data = await readConfigMap(api, "kube-system", "extension-apiserver-authentication");
  if (data instanceof Gap) return data;
  const pems = data["client-ca-file"]?.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  return (
    pems?.map(keyId) ?? new Gap("the API server publishes no client CA", "Search the workers for its key by hand.")
  );
}

export async function gather(api: Api, listed: ListedHost[] | undefined, options: GatherOptions): Promise<Evidence> {
  const caller = await readCaller(api);
  const [lists, bootstrapTokens, clusterInfo, kubeletConfig, caKeys] = await Promise.all([
    readLists(api),
    readBootstrapTokens(api),
    readConfigMap(api, "kube-public", "cluster-info"),
    readConfigMap(api, "kube-system", "kubelet-config"),
    readCaKeys(api),
  ]);
  const nodes = ifSeen(lists.nodes) ?? [];
  const apiServers = apiServersIn(lists);
  const tokenFileOn = (name: string): string | undefined =>
    ifSeen(apiServers.find(({ node }) => node === name)?.flags)?.("token-auth-file").at(-1);
  const briefing = { nodes: ifSeen(lists.nodes), caKeys: ifSeen(caKeys) ?? [], tokenFileOn };
  const [kubelets, hosts] = await Promise.all([
    readKubelets(
      api,
      nodes.map(({ metadata }) => metadata.name),
    ),
    listed && probeHosts(listed, briefing, { parallel: options.parallel, timeout: options.hostTimeout }),
  ]);
  const ask = reviewerThrough(api);
  return {
    caller,
    lists,
    ask,
    apiServers,
    kubelets,
    kubeletTemplate: templateIn(ifSeen(kubeletConfig) ?? {}),
    bootstrapTokens,
    signingTokens: Object.keys(ifSeen(clusterInfo) ?? {}).flatMap((key) =>
      key.startsWith(SIGNATURE) ? key.slice(SIGNATURE.length) : [],
    ),
    caKeys,
    hosts,
    // Last, because it keeps the processor, and requests under way would time out.
    radius: await findRadius(lists, ask),
  };
}
