// The names and types of the fields in k8s.io/kubelet, k8s.io/kube-proxy and k8s.io/component-base, from 1.32 to 1.38.
// None was removed or changed its type in that time.

export type Scalar =
  "text" | "flag" | "int32" | "int64" | "uint32" | "number" | "duration" | "durationOrNanoseconds" | "quantity";

export interface Group {
  fields: Map<string, FieldType>;
}

export type FieldType = Scalar | Group | { items: FieldType } | { values: FieldType };

const listOf = (items: FieldType): FieldType => ({ items });
const mapOf = (values: FieldType): FieldType => ({ values });

/** Takes the names of the scalar fields by type, and then the other fields. */
function group(scalars: Partial<Record<Scalar, string>>, others: Record<string, FieldType> = {}): Group {
  const named = Object.entries(scalars).flatMap(([type, names]) =>
    names
      .trim()
      .split(/\s+/)
      .map((name): [string, FieldType] => [name, type as Scalar]),
  );
  return { fields: new Map([...named, ...Object.entries(others)]) };
}

const outputRouting = group({ flag: "splitStream", quantity: "infoBufferSize" });

const logging = group(
  { text: "format", durationOrNanoseconds: "flushFrequency", uint32: "verbosity" },
  {
    options: group({}, { json: outputRouting, text: outputRouting }),
    vmodule: listOf(group({ text: "filePattern", uint32: "verbosity" })),
  },
);

/** Without `authentication` and `authorization`, which are Bulkhead's to set. */
export const kubeletFields = group(
  {
    flag: `
      cgroupsPerQOS cpuCFSQuota enableContentionProfiling enableControllerAttachDetach enableDebugFlagsHandler
      enableDebuggingHandlers enableProfilingHandler enableServer enableSystemLogHandler enableSystemLogQuery
      failCgroupV1 failSwapOn kernelMemcgNotification localStorageCapacityIsolation makeIPTablesUtilChains
      mergeDefaultEvictionSettings protectKernelDefaults registerNode rotateCertificates runOnce seccompDefault
      serializeImagePulls serverTLSBootstrap singleProcessOOMKill`,
    text: `
      address cgroupDriver cgroupRoot clientCertificateKeyAlgorithm clusterDomain
      configMapAndSecretChangeDetectionStrategy containerLogMaxSize containerRuntimeEndpoint contentType
      cpuManagerPolicy hairpinMode healthzBindAddress imagePullCredentialsVerificationPolicy imageServiceEndpoint
      kubeletCgroups kubeReservedCgroup memoryManagerPolicy memoryReservationPolicy podCIDR podLogsDir providerID
      reservedSystemCPUs resolvConf serverCertificateKeyAlgorithm showHiddenMetricsForVersion staticPodPath
      staticPodURL systemCgroups systemReservedCgroup tlsCertFile tlsMinVersion tlsPrivateKeyFile
      topologyManagerPolicy topologyManagerScope volumePluginDir`,
    duration: `
      containerLogMonitorInterval cpuCFSQuotaPeriod cpuManagerReconcilePeriod evictionPressureTransitionPeriod
      fileCheckFrequency httpCheckFrequency imageMaximumGCAge imageMinimumGCAge nodeStatusReportFrequency
      nodeStatusUpdateFrequency runtimeRequestTimeout shutdownGracePeriod shutdownGracePeriodCriticalPods
      streamingConnectionIdleTimeout syncFrequency volumeStatsAggPeriod`,
    int32: `
      containerLogMaxFiles containerLogMaxWorkers eventBurst eventRecordQPS evictionMaxPodGracePeriod healthzPort
      imageGCHighThresholdPercent imageGCLowThresholdPercent iptablesDropBit iptablesMasqueradeBit kubeAPIBurst
      kubeAPIQPS maxParallelImagePulls maxPods nodeLeaseDurationSeconds nodeStatusMaxImages oomScoreAdj podsPerCore
      port readOnlyPort registryBurst registryPullQPS`,
    int64: "maxOpenFiles podPidsLimit",
    number: "memoryThrottlingFactor",
  },
  {
    allowedUnsafeSysctls: listOf("text"),
    clusterDNS: listOf("text"),
    cpuManagerPolicyOptions: mapOf("text"),
    crashLoopBackOff: group({ duration: "maxContainerRestartPeriod" }),
    defaultPodSysctls: mapOf("text"),
    enforceNodeAllocatable: listOf("text"),
    evictionHard: mapOf("text"),
    evictionMinimumReclaim: mapOf("text"),
    evictionSoft: mapOf("text"),
    evictionSoftGracePeriod: mapOf("text"),
    featureGates: mapOf("flag"),
    kubeReserved: mapOf("text"),
    logging,
    memorySwap: group({ text: "swapBehavior" }),
    preloadedImagesVerificationAllowlist: listOf("text"),
    qosReserved: mapOf("text"),
    registerWithTaints: listOf(group({ text: "key value effect timeAdded" })),
    reservedMemory: listOf(group({ int32: "numaNode" }, { limits: mapOf("quantity") })),
    shutdownGracePeriodByPodPriority: listOf(group({ int32: "priority", int64: "shutdownGracePeriodSeconds" })),
    staticPodURLHeader: mapOf(listOf("text")),
    systemReserved: mapOf("text"),
    tlsCipherSuites: listOf("text"),
    tlsCurvePreferences: listOf("int32"),
    topologyManagerPolicyOptions: mapOf("text"),
    tracing: group({ text: "endpoint", int32: "samplingRatePerMillion" }),
    userNamespaces: group({ int64: "idsPerPod" }),
  },
);

/** The first release that reads each of the kubelet's newer fields. kube-proxy has gained none. */
export const kubeletFieldSince = new Map([
  ["imagePullCredentialsVerificationPolicy", "1.33"],
  ["mergeDefaultEvictionSettings", "1.33"],
  ["preloadedImagesVerificationAllowlist", "1.33"],
  ["userNamespaces", "1.33"],
  ["memoryReservationPolicy", "1.36"],
  ["tlsCurvePreferences", "1.36"],
  ["defaultPodSysctls", "1.37"],
  ["clientCertificateKeyAlgorithm", "1.38"],
  ["serverCertificateKeyAlgorithm", "1.38"],
]);

export const kubeProxyFields = group(
  {
    text: `
      bindAddress clusterCIDR detectLocalMode healthzBindAddress hostnameOverride metricsBindAddress mode portRange
      showHiddenMetricsForVersion`,
    flag: "bindAddressHardFail enableProfiling windowsRunAsService",
    int32: "oomScoreAdj",
    duration: "configSyncPeriod",
  },
  {
    clientConnection: group({ text: "acceptContentTypes contentType kubeconfig", number: "qps", int32: "burst" }),
    conntrack: group({
      int32: "maxPerCore min",
      duration: "tcpCloseWaitTimeout tcpEstablishedTimeout udpStreamTimeout udpTimeout",
      flag: "tcpBeLiberal",
    }),
    detectLocal: group({ text: "bridgeInterface interfaceNamePrefix" }),
    featureGates: mapOf("flag"),
    iptables: group({
      int32: "masqueradeBit",
      flag: "localhostNodePorts masqueradeAll",
      duration: "minSyncPeriod syncPeriod",
    }),
    ipvs: group(
      {
        duration: "minSyncPeriod syncPeriod tcpFinTimeout tcpTimeout udpTimeout",
        text: "scheduler",
        flag: "strictARP",
      },
      { excludeCIDRs: listOf("text") },
    ),
    logging,
    nftables: group({ int32: "masqueradeBit", flag: "masqueradeAll", duration: "minSyncPeriod syncPeriod" }),
    nodePortAddresses: listOf("text"),
    winkernel: group({ text: "networkName rootHnsEndpointName sourceVip", flag: "enableDSR forwardHealthCheckVip" }),
  },
);
