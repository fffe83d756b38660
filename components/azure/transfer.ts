import * as storage from "@pulumi/azure-native/storage";
import type * as pulumi from "@pulumi/pulumi";
import { TRANSFER_CONTAINER } from "./plan/settings";
import type { Scope } from "./scope";

/** Where encrypted files rest on their way between a node and the `bulkhead` command. Gives the account's id. */
export function createTransferAccount({ name, place, parent, first }: Scope): pulumi.Output<string> {
  const account = new storage.StorageAccount(
    // The provider adds eight characters, and Azure takes 24 letters and digits.
    `${name
      .toLowerCase()
      .replace(/[^a-z0-9]/g, "")
      .slice(0, 11)}files`,
    {
      ...place,
      kind: "StorageV2",
      sku: { name: "Standard_LRS" },
      enableHttpsTrafficOnly: true,
      minimumTlsVersion: "TLS1_2",
      allowBlobPublicAccess: false,
      // A service SAS is signed with the account's key, and asks no data role of the user.
      allowSharedKeyAccess: true,
    },
    { parent, dependsOn: first },
  );
  const inAccount = { resourceGroupName: place.resourceGroupName, accountName: account.name };
  new storage.BlobContainer(
    `${name}-transfer`,
    { ...inAccount, containerName: TRANSFER_CONTAINER, publicAccess: "None" },
    { parent },
  );
  const definition = {
    filters: { blobTypes: ["blockBlob"] },
    actions: { baseBlob: { delete: { daysAfterModificationGreaterThan: 1 } } },
  };
  new storage.ManagementPolicy(
    `${name}-transfer`,
    {
      ...inAccount,
      managementPolicyName: "default",
      policy: { rules: [{ name: "deleteAbandoned", enabled: true, type: "Lifecycle", definition }] },
    },
    { parent },
  );
  return account.id;
}
