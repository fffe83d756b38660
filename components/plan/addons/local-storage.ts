// local-path-provisioner. It starts a helper pod on a volume's node to make or delete the folder.
import { digest } from "../digest";
import type { NodeSettings } from "../nodes";
import type { ClusterSettings } from "../settings";
import { confined, controller, grant, imageIn, type KubernetesObject, object, rule } from "./objects";

const name = "local-path-provisioner";
const account = { kind: "ServiceAccount", namespace: "kube-system", name } as const;
/** The helpers'. The right to make pods in kube-system would lend the provisioner every account there. */
const namespace = "bulkhead-storage";
const volumesFolder = "/var/lib/local-path";

function configuration({ addons, imageRepository }: ClusterSettings): Record<string, string> {
  const helper = {
    name: "helper",
    image: addons.images.localStorageHelper ?? imageIn(imageRepository, "docker.io/library", "busybox:1.37.0"),
    // It keeps root's capabilities, to delete files of any owner.
    securityContext: { ...confined, capabilities: undefined },
  };
  const spec = {
    automountServiceAccountToken: false,
    priorityClassName: "system-node-critical",
    tolerations: [{ operator: "Exists" }],
    containers: [helper],
  };
  return {
    "config.json": JSON.stringify({
      nodePathMap: [{ node: "DEFAULT_PATH_FOR_NON_LISTED_NODES", paths: [volumesFolder] }],
    }),
    "helperPod.yaml": JSON.stringify(object("v1", "Pod", { name: "helper" }, { spec })),
    // Any user of a pod may write to its volume. The parent keeps the host's users out.
    setup: `chmod 700 ${volumesFolder} && mkdir -p -m 777 "$VOL_DIR"`,
    teardown: 'rm -rf "$VOL_DIR"',
  };
}

/** In the order of installing. */
export function localStorage(settings: ClusterSettings, nodes: NodeSettings[]): KubernetesObject[] {
  const { addons, imageRepository } = settings;
  const data = configuration(settings);
  const container = {
    image: addons.images.localStorage ?? imageIn(imageRepository, "docker.io/rancher", `${name}:v0.0.37`),
    command: [name, "start", `--namespace=${namespace}`, "--service-account-name=helper"],
    readinessProbe: { httpGet: { path: "/health", port: 8080 }, periodSeconds: 5 },
    resources: { requests: { cpu: "10m", memory: "32Mi" } },
  };
  const privileged = ["enforce", "warn", "audit"].map((mode) => [`pod-security.kubernetes.io/${mode}`, "privileged"]);
  const classAnnotations = { "storageclass.kubernetes.io/is-default-class": "true", defaultVolumeType: "local" };
  return [
    object("v1", "Namespace", { name: namespace, labels: Object.fromEntries(privileged) }),
    object("v1", "ServiceAccount", { namespace, name: "helper" }, { automountServiceAccountToken: false }),
    object("v1", "ConfigMap", { namespace, name: "local-path-config" }, { data }),
    ...grant({ namespace, name: "bulkhead:local-storage" }, account, [
      rule("", "pods", "get list create delete"),
      rule("", "configmaps pods/log", "get"),
    ]),
    ...grant({ name: "bulkhead:local-storage" }, account, [
      rule("", "nodes persistentvolumeclaims", "get list watch"),
      rule("", "persistentvolumes", "get list watch create patch update delete"),
      rule("", "events", "create patch"),
      rule("storage.k8s.io", "storageclasses", "get list watch"),
    ]),
    // It reads its configuration once.
    ...controller({ name, container, annotations: { "bulkhead/configuration": digest(data) } }, nodes),
    object(
      "storage.k8s.io/v1",
      "StorageClass",
      { name: "local-path", annotations: classAnnotations },
      { provisioner: "rancher.io/local-path", volumeBindingMode: "WaitForFirstConsumer", reclaimPolicy: "Delete" },
    ),
  ];
}
