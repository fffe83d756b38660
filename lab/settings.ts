import { corednsTag, etcdTag, imageRepository } from "./images/names";
import { labNetwork } from "./network";
import type { Flavour } from "./versions";

export interface LabClusterSettings {
  nodeSubnet: string;
  imageRepository: string;
  etcd?: { imageTag: string };
  dns?: { imageTag: string; corefile: string };
  networkPolicy?: { enforce: boolean };
  kubelet: Record<string, unknown>;
  kubeProxy: Record<string, unknown>;
  ignorePreflightErrors: string[];
  containerd: { restrictOomScoreAdj: boolean };
}

// kubeadm's own has options that the default flavour's CoreDNS predates.
const corefile = `.:53 {
    errors
    health
    ready
    kubernetes cluster.local in-addr.arpa ip6.arpa {
        pods insecure
        ttl 5
    }
    prometheus :9153
    reload
    loadbalance
}
`;

/** The ordinary cluster options that make up for the lab's shared kernel, shared disk and lack of internet. */
export function labClusterSettings(): Required<LabClusterSettings>;
export function labClusterSettings(flavour: Flavour): LabClusterSettings;
export function labClusterSettings({ current, networkPolicy }: Flavour = {}): LabClusterSettings {
  return {
    nodeSubnet: labNetwork.subnet,
    imageRepository,
    ...(!current && { etcd: { imageTag: etcdTag }, dns: { imageTag: corednsTag, corefile } }),
    // Its engine needs Go and two minutes to compile, so hosts have the image only on request.
    ...(!networkPolicy && { networkPolicy: { enforce: false } }),
    kubelet: {
      failSwapOn: false,
      // The disk is the machine's, and an image that is collected cannot be pulled again.
      evictionHard: { "nodefs.available": "0%", "nodefs.inodesFree": "0%", "imagefs.available": "0%" },
      imageGCHighThresholdPercent: 100,
    },
    // The size of the connection table is the machine's to set.
    kubeProxy: { conntrack: { maxPerCore: 0 } },
    ignorePreflightErrors: ["SystemVerification"],
    containerd: { restrictOomScoreAdj: true },
  };
}
