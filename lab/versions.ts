export const defaultKubernetesVersion = "1.34.3";
export const debianCodename = "trixie";

/** What Debian 13 and conda-forge carry. The lab's images are tagged with these, not with kubeadm's defaults. */
export const etcdVersion = "3.5.16";
export const corednsVersion = "1.8.4";
export const cniPluginsVersion = "1.1.1";
