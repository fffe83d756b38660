/** How the `bulkhead` command reaches a VM. Stacks of every release store it, so its fields stay. */
export interface AzureAccess {
  kind: "azure";
  vmId: string;
  /** The storage account through which files too large for a Run Command travel. */
  transferAccountId: string;
}
