import { kubeletWarnings, unknownFieldWarnings } from "../../../components/plan/component-config";
import { kubeletConfiguration, kubeProxyConfiguration } from "../../../components/plan/kubeadm";
import { parseOrRefuse } from "../../../components/plan/problems";
import { clusterSettingsSchema } from "../../../components/plan/settings";
import { labClusterSettings } from "../../../lab/settings";

const parse = (given: object) => parseOrRefuse(clusterSettingsSchema, { kubernetesVersion: "1.34.3", ...given });

test("what Kubernetes takes is passed on to the byte, so that no kubelet restarts", () => {
  const kubelet = {
    shutdownGracePeriod: "1h0.5m",
    maxPods: 110,
    podPidsLimit: null,
    resolvConf: "",
    providerID: " spaced ",
    syncFrequency: "0",
    memoryThrottlingFactor: 0.9,
    systemReserved: { memory: "1Gi", cpu: "500m" },
    logging: { verbosity: 2, flushFrequency: 5000000000, options: { json: { infoBufferSize: 0 } } },
    reservedMemory: [{ numaNode: 0, limits: { memory: "1100Mi", "hugepages-1Gi": 2 } }],
    registerWithTaints: [{ key: "a", effect: "NoSchedule" }],
    fromTheFuture: { b: "1", a: [true] },
    MaxPods: "many",
    constructor: 1,
  };
  const kubeProxy = { mode: "ipvs", ipvs: { strictARP: true }, clientConnection: { qps: 7.5 } };
  const settings = parse(parse({ kubelet, kubeProxy }));
  expect(JSON.stringify(kubeletConfiguration(settings))).toBe(
    JSON.stringify(kubeletConfiguration({ ...settings, kubelet })),
  );
  expect(JSON.stringify(kubeProxyConfiguration(settings))).toBe(
    JSON.stringify(kubeProxyConfiguration({ ...settings, kubeProxy })),
  );
});

test.each([
  [{ maxPods: " 110\r\n" }, { maxPods: 110 }],
  [{ failSwapOn: "False" }, { failSwapOn: false }],
  [{ memoryThrottlingFactor: "0.8" }, { memoryThrottlingFactor: 0.8 }],
  [{ featureGates: { NodeSwap: "true" } }, { featureGates: { NodeSwap: true } }],
  [{ systemReserved: { cpu: 1 } }, { systemReserved: { cpu: "1" } }],
  [
    { cpuManagerPolicyOptions: { "full-pcpus-only": true } },
    { cpuManagerPolicyOptions: { "full-pcpus-only": "true" } },
  ],
  [{ imageMaximumGCAge: 0 }, { imageMaximumGCAge: "0s" }],
  [{ imageMaximumGCAge: " 1h 30 m" }, { imageMaximumGCAge: "1h30m" }],
  [{ clusterDNS: "10.96.0.10" }, { clusterDNS: ["10.96.0.10"] }],
])("%j is read as %j", (kubelet, meant) => expect(parse({ kubelet }).kubelet).toEqual(meant));

test.each([
  [{ kubelet: { maxPods: "many" } }, "kubelet.maxPods: Give a whole number"],
  [{ kubelet: { maxPods: "" } }, "kubelet.maxPods: Give a whole number"],
  [{ kubelet: { maxPods: 1.5 } }, "kubelet.maxPods: Give a whole number"],
  [{ kubelet: { maxPods: 2 ** 31 } }, "to 2147483647."],
  [{ kubelet: { failSwapOn: ["true"] } }, "kubelet.failSwapOn: Give true or false."],
  [{ kubelet: { resolvConf: false } }, "kubelet.resolvConf: Give text."],
  [{ kubelet: { shutdownGracePeriod: 30 } }, "kubelet.shutdownGracePeriod: Give a time with its unit"],
  [{ kubelet: { imageMaximumGCAge: "7d" } }, "kubelet.imageMaximumGCAge: Give a time with its unit"],
  [{ kubelet: { imageMaximumGCAge: "1 2h" } }, "kubelet.imageMaximumGCAge: Give a time with its unit"],
  [{ kubelet: { allowedUnsafeSysctls: "kernel.*,net.*" } }, "kubelet.allowedUnsafeSysctls: Give a list."],
  [{ kubelet: { evictionHard: { memory: { available: "1Gi" } } } }, "kubelet.evictionHard.memory: Give text."],
  [{ kubelet: { featureGates: ["NodeSwap"] } }, "kubelet.featureGates: Give a map."],
  [
    { kubelet: { reservedMemory: [{ limits: { memory: "1GB" } }] } },
    "reservedMemory[0].limits.memory: Give a quantity",
  ],
  [{ kubeProxy: { conntrack: { maxPerCore: "lots" } } }, "kubeProxy.conntrack.maxPerCore: Give a whole number"],
])("%j is refused", (given, message) => expect(() => parse(given)).toThrow(message));

test.each([
  [{ kubelet: { maxPod: 5 } }, /^kubelet\.maxPod: Unknown key.* Did you mean maxPods\?$/],
  [{ kubelet: { "--max-pods": 5 } }, /Did you mean maxPods\?$/],
  [{ kubelet: { imageGcHighTresholdPercent: 5 } }, /Did you mean imageGCHighThresholdPercent\?$/],
  [{ kubelet: { memorySwap: { swapBehaviour: "NoSwap" } } }, /^kubelet\.memorySwap\.swapBehaviour: .* swapBehavior\?$/],
  [{ kubelet: { warpDrive: true } }, /unless it is newer than Bulkhead\.$/],
  [{ kubelet: { defaultPodSysctls: {} } }, /Came with Kubernetes 1\.37, so the kubelet of 1\.34\.3 ignores it/],
  [{ kubeProxy: { strictARP: true } }, /^kubeProxy\.strictARP: .* Did you mean ipvs\.strictARP\?$/],
])("%j gets a warning", (given, warning) => {
  expect(unknownFieldWarnings(parse(given))).toEqual([expect.stringMatching(warning)]);
});

test("known keys get none, nor do the keys of a free map", () => {
  expect(unknownFieldWarnings(parse(labClusterSettings()))).toEqual([]);
  expect(unknownFieldWarnings(parse({ kubelet: { userNamespaces: {}, featureGates: { Any: true } } }))).toEqual([]);
});

test("a warning names the key where it stands", () => {
  expect(kubeletWarnings({ maxpods: 5 }, ["pools", "gpu", "kubelet"], "1.34.3")).toEqual([
    expect.stringMatching(/^pools\.gpu\.kubelet\.maxpods: /),
  ]);
});
