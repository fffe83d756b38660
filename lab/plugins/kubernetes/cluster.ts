import { Api } from "./api";
import { readKubeconfig } from "./kubeconfig";
import type { Settings } from "./settings";

export interface Cluster {
  settings: Settings;
  defaultNamespace: string;
  /** Missing when the cluster is unreachable, and then `problem` says why. */
  api?: Api;
  problem?: string;
}

/** As with the official provider, reachability is decided once, and a bad kubeconfig counts as unreachable. */
export async function connect(settings: Settings): Promise<Cluster> {
  let defaultNamespace = settings.namespace ?? "default";
  try {
    const kubeconfig = readKubeconfig(settings.kubeconfig, settings.context);
    defaultNamespace = settings.namespace ?? kubeconfig.namespace ?? "default";
    const api = new Api(kubeconfig);
    await api.request("GET", "/api");
    return { settings, defaultNamespace, api };
  } catch (error) {
    return { settings, defaultNamespace, problem: (error as Error).message };
  }
}

export function reachableApi({ api, problem }: Cluster): Api {
  if (api === undefined) throw new Error(`configured Kubernetes cluster is unreachable: ${problem}`);
  return api;
}
