import type { Container, PersistentVolume, Pod, PodSpec, Reference } from "./objects";

/** Any of these lets a container out. */
const HOST_CAPABILITIES = /^(CAP_)?(ALL|SYS_ADMIN|SYS_MODULE|SYS_RAWIO|DAC_READ_SEARCH)$/i;
/** A CSI volume's `controller…` Secrets never go to a node. */
const SECRET_FIELDS = ["secretRef", "nodePublishSecretRef", "nodeStageSecretRef", "nodeExpandSecretRef"];

const containersOf = (spec: PodSpec): Container[] =>
  [spec.containers, spec.initContainers, spec.ephemeralContainers].flatMap((containers) => containers ?? []);

function referencesIn(volume: object): (Reference | undefined)[] {
  return Object.values(volume).flatMap((source: Record<string, unknown> | null) => [
    { name: source?.secretName, namespace: source?.secretNamespace } as Reference,
    ...SECRET_FIELDS.map((field) => source?.[field] as Reference | undefined),
  ]);
}

const named = (references: (Reference | undefined)[], home: string | undefined): string[] =>
  references.flatMap((reference) => (reference?.name ? `${reference.namespace ?? home}/${reference.name}` : []));

/** The Secrets that the Node authorizer opens to the node of such a pod, but for those of its claims. */
export function secretsOf(spec: PodSpec, namespace: string): string[] {
  const inContainers = containersOf(spec).flatMap(({ env, envFrom }) => [
    ...(env ?? []).map(({ valueFrom }) => valueFrom?.secretKeyRef),
    ...(envFrom ?? []).map(({ secretRef }) => secretRef),
  ]);
  const inVolumes = (spec.volumes ?? []).flatMap((volume) => [
    ...referencesIn(volume),
    ...(volume.projected?.sources ?? []).map(({ secret }) => secret),
  ]);
  return named([...(spec.imagePullSecrets ?? []), ...inContainers, ...inVolumes], namespace);
}

export const secretsOfVolume = ({ spec }: PersistentVolume): string[] =>
  named(referencesIn(spec), spec.claimRef?.namespace);

export const claimsOf = ({ metadata, spec }: Pod): string[] =>
  (spec.volumes ?? []).flatMap(({ name, ephemeral, persistentVolumeClaim }) => {
    const claim = ephemeral ? `${metadata.name}-${name}` : persistentVolumeClaim?.claimName;
    return claim ? `${metadata.namespace}/${claim}` : [];
  });

export const accountOf = (spec: PodSpec, namespace: string): string =>
  `${namespace}/${spec.serviceAccountName || "default"}`;

/** A kubelet makes these by itself, so they earn it nothing. */
export const isMirror = ({ metadata }: Pod): boolean => "kubernetes.io/config.mirror" in (metadata.annotations ?? {});

export const hasEnded = ({ status }: Pod): boolean => ["Succeeded", "Failed"].includes(status?.phase ?? "");

export const mountsToken = ({ volumes }: PodSpec): boolean =>
  (volumes ?? []).some(({ projected }) => projected?.sources?.some((source) => source.serviceAccountToken));

/** What gives code in this pod its node, if anything does. Any path of the host counts. */
export function wayToHost(spec: PodSpec): string | undefined {
  const contexts = containersOf(spec).map(({ securityContext }) => securityContext ?? {});
  if (contexts.some((context) => context.privileged || context.windowsOptions?.hostProcess)) return "is privileged";
  const added = contexts.flatMap(({ capabilities }) => capabilities?.add ?? []);
  const capability = added.find((name) => HOST_CAPABILITIES.test(name));
  if (capability) return `has the capability ${capability}`;
  if (spec.hostPID) return "shares the host's processes";
  const path = spec.volumes?.find(({ hostPath }) => hostPath)?.hostPath?.path;
  return path && `mounts the host's ${path}`;
}
