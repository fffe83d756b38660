import { confined, type KubernetesObject, object, rule } from "../../../plan/addons/objects";
import { controllerRights } from "./rights";
import {
  type CloudPlan,
  configFile,
  configMount,
  configured,
  controller,
  imageOf,
  namespace,
  nodeConfig,
} from "./workload";

const driver = "disk.csi.azure.com";
const socket = "/csi/csi.sock";
const socketMount = { name: "socket", mountPath: "/csi" };

const driverContainer = (plan: CloudPlan, args: string[], mounts: object[] = []): object => ({
  name: "driver",
  image: imageOf(plan, "diskDriver"),
  // With no Secret to look in, it needs no right to any.
  args: [`--endpoint=unix://${socket}`, "--cloud-config-secret-name=", "--allow-empty-cloud-config=false", ...args],
  env: [
    { name: "AZURE_CREDENTIAL_FILE", value: configFile },
    { name: "NODE_NAME", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } },
  ],
  volumeMounts: [socketMount, configMount, ...mounts],
});

function diskController(plan: CloudPlan): KubernetesObject[] {
  const name = "azure-disk-controller";
  const sidecar = (program: "provisioner" | "attacher" | "resizer", ...args: string[]): object => ({
    name: program,
    image: imageOf(plan, program),
    args: [`--csi-address=${socket}`, "--leader-election", `--leader-election-namespace=${namespace}`, ...args],
    volumeMounts: [socketMount],
  });
  const containers = [
    driverContainer(plan, ["--enable-migration-monitor=false"]),
    sidecar("provisioner", "--timeout=60s", "--strict-topology", "--extra-create-metadata"),
    sidecar("attacher", "--timeout=1200s"),
    sidecar("resizer", "--timeout=240s", "--handle-volume-inuse-error=false"),
  ];
  const rules = [
    rule("", "nodes", "get list watch"),
    rule("", "persistentvolumes", "get list watch create update patch delete"),
    rule("", "persistentvolumeclaims", "get list watch update"),
    rule("", "persistentvolumeclaims/status", "update patch"),
    rule("storage.k8s.io", "storageclasses csinodes volumeattributesclasses", "get list watch"),
    rule("storage.k8s.io", "volumeattachments", "get list watch patch"),
    rule("storage.k8s.io", "volumeattachments/status", "patch"),
  ];
  const leases = ["", "external-attacher-leader-", "external-resizer-"].map(
    (role) => role + driver.replaceAll(".", "-"),
  );
  return [
    ...controllerRights(name, leases, rules),
    ...controller(plan, name, containers, [{ name: "socket", emptyDir: {} }]),
  ];
}

/** It formats and mounts. Unlike the one that Microsoft ships, it has no token, and so no right at all in the cluster. */
function nodeDriver(plan: CloudPlan): KubernetesObject[] {
  const name = "azure-disk-node";
  const plugin = `/var/lib/kubelet/plugins/${driver}`;
  const folders = {
    kubelet: "/var/lib/kubelet",
    devices: "/dev",
    "device-classes": "/sys/class",
    "device-buses": "/sys/bus",
  };
  const mounts = Object.entries(folders).map(([volume, mountPath]) => ({
    name: volume,
    mountPath,
    ...(volume === "kubelet" && { mountPropagation: "Bidirectional" }),
  }));
  const hostPaths = { ...folders, socket: plugin, registration: "/var/lib/kubelet/plugins_registry" };
  const resources = { requests: { cpu: "10m", memory: "20Mi" } };
  const [config, spec] = configured(name, nodeConfig(plan), {
    automountServiceAccountToken: false,
    priorityClassName: "system-node-critical",
    tolerations: [{ operator: "Exists" }],
    containers: [
      { ...driverContainer(plan, ["--nodeid=$(NODE_NAME)"], mounts), resources, securityContext: { privileged: true } },
      {
        name: "registrar",
        image: imageOf(plan, "registrar"),
        args: [`--csi-address=${socket}`, `--kubelet-registration-path=${plugin}/csi.sock`],
        resources,
        securityContext: { ...confined, runAsUser: 0 },
        volumeMounts: [socketMount, { name: "registration", mountPath: "/registration" }],
      },
    ],
    volumes: Object.entries(hostPaths).map(([volume, path]) => ({
      name: volume,
      hostPath: { path, type: volume === "socket" ? "DirectoryOrCreate" : "Directory" },
    })),
  });
  return [config, object("apps/v1", "DaemonSet", { namespace, name }, { spec })];
}

function storageClass({ cluster }: CloudPlan): KubernetesObject {
  const annotations = { "storageclass.kubernetes.io/is-default-class": String(!cluster.hasDefaultClass) };
  return object(
    "storage.k8s.io/v1",
    "StorageClass",
    { name: "azure-disk", annotations },
    {
      provisioner: driver,
      // Or whoever may read a disk in Azure could export it over the internet.
      parameters: { skuName: "StandardSSD_LRS", networkAccessPolicy: "DenyAll", publicNetworkAccess: "Disabled" },
      // A disk lies in one zone, which the pod's node decides.
      volumeBindingMode: "WaitForFirstConsumer",
      allowVolumeExpansion: true,
    },
  );
}

export const diskDriver = (plan: CloudPlan): KubernetesObject[] => [
  object("storage.k8s.io/v1", "CSIDriver", { name: driver }, { spec: { attachRequired: true, fsGroupPolicy: "File" } }),
  ...diskController(plan),
  ...nodeDriver(plan),
  storageClass(plan),
];
