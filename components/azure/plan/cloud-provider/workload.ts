// The parts that Azure's controllers have in common.
import { imageIn, type KubernetesObject, object, onControlPlanes, unprivileged } from "../../../plan/addons/objects";
import { digest } from "../../../plan/digest";
import type { ClusterSettings } from "../../../plan/settings";
import type { AzureSettings } from "../settings";

export interface CloudPlan {
  azure: AzureSettings;
  cluster: Pick<ClusterSettings, "imageRepository"> & { hasDefaultClass: boolean };
  ids: Record<"tenant" | "client" | "group" | "subnet" | "securityGroup", string>;
}

export const namespace = "kube-system";
export const configFile = "/etc/azure/azure.json";
export const configMount = { name: "config", mountPath: "/etc/azure", readOnly: true };

const releases = {
  cloudController: "kubernetes/azure-cloud-controller-manager:v1.35.9",
  diskDriver: "kubernetes-csi/azuredisk-csi:v1.34.11",
  provisioner: "kubernetes-csi/csi-provisioner:v6.4.0",
  attacher: "kubernetes-csi/csi-attacher:v4.13.0",
  resizer: "kubernetes-csi/csi-resizer:v2.3.0",
  registrar: "kubernetes-csi/csi-node-driver-registrar:v2.18.0",
};

export function imageOf({ azure, cluster }: CloudPlan, program: keyof typeof releases): string {
  const [folder, release = ""] = releases[program].split("/");
  return azure.images[program] ?? imageIn(cluster.imageRepository, `mcr.microsoft.com/oss/v2/${folder}`, release);
}

function cloudOf(location: string): string {
  if (location.startsWith("china")) return "AzureChinaCloud";
  return /^us(gov|dod)/.test(location) ? "AzureUSGovernmentCloud" : "AzurePublicCloud";
}

/** All that a node's driver is told. It asks the metadata service for its zone and size, which takes no identity. */
export const nodeConfig = ({ azure: { location } }: CloudPlan): object => ({
  cloud: cloudOf(location),
  location,
  vmType: "standard",
  useInstanceMetadata: true,
});

/** It holds no secret: the token comes from the VM's metadata service. */
function controllerConfig(plan: CloudPlan): object {
  const { ids, azure } = plan;
  const [, , subscriptionId, , resourceGroup] = ids.group.split("/");
  const [, , , , vnetResourceGroup, , , , vnetName, , subnetName] = ids.subnet.split("/");
  return {
    ...nodeConfig(plan),
    ...{ tenantId: ids.tenant, subscriptionId, resourceGroup, vnetResourceGroup, vnetName, subnetName },
    securityGroupName: ids.securityGroup.split("/").at(-1),
    useManagedIdentityExtension: true,
    userAssignedIdentityID: ids.client,
    useInstanceMetadata: false,
    loadBalancerSku: "standard",
    // A pool of interfaces would be written into the interfaces, which are Pulumi's.
    loadBalancerBackendPoolConfigurationType: "nodeIP",
    // The NAT gateway stays the only way out.
    disableOutboundSNAT: true,
    tagsMap: azure.tags,
  };
}

/** A workload's config, and the template of its pods, which restart when that changes. */
export function configured(
  name: string,
  config: object,
  pod: { volumes?: object[] } & Record<string, unknown>,
): [KubernetesObject, object] {
  const labels = { "k8s-app": name };
  const volumes = [{ name: configMount.name, configMap: { name } }, ...(pod.volumes ?? [])];
  const metadata = { labels, annotations: { "bulkhead/config": digest(config) } };
  return [
    object("v1", "ConfigMap", { namespace, name }, { data: { "azure.json": JSON.stringify(config) } }),
    // Pods cannot reach the metadata service from their own network.
    { selector: { matchLabels: labels }, template: { metadata, spec: { ...pod, volumes, hostNetwork: true } } },
  ];
}

/** It runs on control planes alone, whose VMs have the identity. The label has a rotation of trust restart it. */
export function controller(
  plan: CloudPlan,
  name: string,
  containers: object[],
  volumes: object[] = [],
): KubernetesObject[] {
  const pools = Object.values(plan.azure.pools).map(({ role, taints }) => ({ role, taints, lost: false }));
  const resources = { requests: { cpu: "10m", memory: "32Mi" } };
  const [config, spec] = configured(name, controllerConfig(plan), {
    ...onControlPlanes(name, pools),
    containers: containers.map((container) => ({ securityContext: unprivileged, resources, ...container })),
    volumes,
  });
  const labels = { "k8s-app": name, "bulkhead/addon": name };
  return [
    object("v1", "ServiceAccount", { namespace, name }),
    config,
    object("apps/v1", "Deployment", { namespace, name, labels }, { spec }),
  ];
}
