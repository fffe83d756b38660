export const defaultKubernetesVersion = "1.34.3";
export const debianCodename = "trixie";

/** What Debian 13 and conda-forge carry. The default flavour's images are tagged with these, not with kubeadm's defaults. */
export const etcdVersion = "3.5.16";
export const corednsVersion = "1.8.4";
export const cniPluginsVersion = "1.1.1";

/** What the current flavour compiles. Its etcd is the one that each kubeadm names. */
export const currentContainerdVersion = "2.2.3";
export const currentCorednsVersion = "1.12.1";
export const policyEngineVersion = "0.8.0";
export const metricsServerVersion = "0.8.1";
export const localPathVersion = "0.0.37";
/** The tag under which Debian's BusyBox stands in for the image of local storage's helper pods. */
export const storageHelperTag = "1.37.0";
export const azureVersions = {
  cloudController: "1.35.8",
  /** The tag under which that build stands in. */
  cloudControllerTag: "1.35.9",
  diskDriver: "1.34.11",
  provisioner: "6.4.0",
  attacher: "4.13.0",
  resizer: "2.3.0",
  /** The tag under which the lab's own registrar stands in. */
  registrar: "2.18.0",
};
export const goVersion = "1.26";

export interface Flavour {
  /** containerd 2, and the etcd and CoreDNS that kubeadm itself names. They are compiled, which needs Go. */
  current?: boolean;
  /** The image of the NetworkPolicy engine, which is compiled too. */
  networkPolicy?: boolean;
  /** The images of metrics-server and of local storage, which are compiled too. */
  addons?: boolean;
  /** The images of Azure's cloud controller and disk driver, which are compiled too. */
  azure?: boolean;
}
