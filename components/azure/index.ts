export type { AzureAccess } from "./plan/access";
export type { AzureSettingsInput } from "./plan/settings";
export { AzureCluster, type AzureClusterArgs } from "./cluster";
export { AzureHost, type AzureHostArgs } from "./host";
