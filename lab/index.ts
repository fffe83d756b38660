export { execOnHost, type ExecResult } from "./hosts/exec";
export { bootHosts, type BootOptions, labDown, powerOff, powerOn, reimage, removeHosts } from "./hosts/pool";
export type { LabHost } from "./hosts/record";
export { testImage } from "./images/names";
export { type LabLogin, labLogin, loginKeyFile } from "./login";
export { labNetwork } from "./network";
export { type LabClusterSettings, labClusterSettings } from "./settings";
export { labUnavailableReason } from "./setup/machine";
export { defaultKubernetesVersion } from "./versions";
