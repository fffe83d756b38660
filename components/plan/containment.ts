// How the routed network holds a node in: which guards are on, and what `settle` is sent for them.
import { binding } from "./bindings";
import { address } from "./fields";
import { policyEngine } from "./policy-engine";
import type { Problem } from "./problems";
import type { ClusterSettings } from "./settings";

export interface Guards {
  networkPolicy: boolean;
  antiSpoofing: boolean;
}

/** Either guard could break a running workload, so a cluster of the first edition has to ask for them. */
export function guardsOf({ podNetwork, networkPolicy }: ClusterSettings, edition: number = 1): Guards {
  if (podNetwork.type !== "routed") return { networkPolicy: false, antiSpoofing: false };
  const enforce = networkPolicy.enforce ?? edition > 1;
  // A policy goes by addresses, and is worth little while they can be forged.
  return { networkPolicy: enforce, antiSpoofing: podNetwork.antiSpoofing ?? (edition > 1 || enforce) };
}

export function containmentWarning(settings: ClusterSettings, edition: number = 1): string | undefined {
  if (settings.podNetwork.type !== "routed" || edition > 1 || settings.networkPolicy.enforce !== undefined) return;
  return (
    "NetworkPolicy objects do nothing in this cluster, which is older than Bulkhead's engine for them. " +
    "Review `kubectl get networkpolicy -A`, then set networkPolicy.enforce: true, which also stops pods from forging " +
    "addresses. Set it to false to go on without, and without this warning."
  );
}

export function containmentProblems({ podNetwork, networkPolicy }: Partial<ClusterSettings>): Problem[] {
  if (podNetwork?.type === "routed" && podNetwork.kubeProxy === false) {
    return [{ key: "podNetwork.kubeProxy", message: "With `routed`, no Service would work without it. Remove this." }];
  }
  if (podNetwork?.type !== "none") return [];
  const asked = {
    "networkPolicy.enforce": networkPolicy?.enforce,
    "podNetwork.antiSpoofing": podNetwork.antiSpoofing,
    "podNetwork.encryption": podNetwork.encryption !== "none",
    "podNetwork.neverCutOff": podNetwork.neverCutOff.length > 0,
  };
  const message = "With podNetwork.type: none this is up to your own CNI. Remove it.";
  return Object.entries(asked).flatMap(([key, given]) => (given ? { key, message } : []));
}

/** A balancer or proxy may stay in service on a machine that was a node. */
function neverCutOff({ podNetwork, controlPlaneEndpoint, externalEndpoint, proxyUrl }: ClusterSettings): string[] {
  const inFront = [controlPlaneEndpoint, externalEndpoint].map((endpoint) => endpoint?.split(":")[0]);
  const hosts = [...podNetwork.neverCutOff, ...inFront, proxyUrl && new URL(proxyUrl).hostname];
  return [...new Set(hosts.flatMap((host) => address.safeParse(host).data ?? []))].sort();
}

const listMetadata = { namespace: "kube-system", name: "bulkhead:network-list" };

const listRights = {
  apiVersion: "v1",
  kind: "List",
  items: [
    {
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "Role",
      metadata: listMetadata,
      rules: [{ apiGroups: [""], resources: ["configmaps"], resourceNames: ["bulkhead-network"], verbs: ["watch"] }],
    },
    binding(listMetadata, listMetadata.name, { kind: "Group", name: "system:nodes" }),
  ],
};

export function containmentFiles(settings: ClusterSettings, edition?: number): Record<string, string> {
  return {
    "containment.json": JSON.stringify({
      networkPolicy: guardsOf(settings, edition).networkPolicy,
      encrypted: settings.podNetwork.encryption === "wireguard",
      neverCutOff: neverCutOff(settings),
    }),
    "list-rights.json": JSON.stringify(listRights),
    "policy-engine.json": JSON.stringify(policyEngine(settings)),
  };
}
