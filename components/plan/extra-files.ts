// The files and volumes that each component of the control plane gets besides its own.
import { auditWebhookConfig } from "./audit";
import { auditWebhookFile, extraFilesDirectory } from "./control-plane";
import type { ClusterSettings } from "./settings";

const podNames = {
  apiServer: "kube-apiserver",
  controllerManager: "kube-controller-manager",
  scheduler: "kube-scheduler",
};
type Component = keyof typeof podNames;

function filesOf(settings: ClusterSettings, component: Component): [string, string][] {
  const webhook = component === "apiServer" && auditWebhookConfig(settings);
  return Object.entries({ ...settings[component].extraFiles, ...(webhook && { [auditWebhookFile]: webhook }) }).sort();
}

/** By their names in a step's working directory, which has no folders. */
export function extraFiles(settings: ClusterSettings): Record<string, string> {
  return Object.fromEntries(
    Object.entries(podNames).flatMap(([component, pod]) =>
      filesOf(settings, component as Component).map(([name, contents]) => [`extra.${pod}.${name}`, contents]),
    ),
  );
}

/** As kubeadm takes them. extra-files.sh gives the files' folder its real name. */
export function extraVolumes(settings: ClusterSettings, component: Component): object[] {
  const declared = settings[component].extraVolumes.map((volume, index) => ({
    ...volume,
    name: `extra-${index}`,
    mountPath: volume.mountPath ?? volume.hostPath,
  }));
  if (filesOf(settings, component).length === 0) return declared;
  const hostPath = `${extraFilesDirectory}/${podNames[component]}`;
  return [...declared, { name: "extra-files", hostPath, mountPath: extraFilesDirectory, readOnly: true }];
}
