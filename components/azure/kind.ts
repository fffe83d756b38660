// The `bulkhead` command loads this file, so nothing that it imports may need azure-native, which is optional.
import type { HostKind } from "../hosts/kind";
import type { AzureAccess } from "./plan/access";
import { azureRemote } from "./remote";
import { vmWithId } from "./remote/client";
import { endedSteps } from "./remote/leftovers";

export const azureKind: HostKind<AzureAccess> = {
  connect: azureRemote,
  leftovers: async ({ vmId }) => (await endedSteps(await vmWithId(vmId))).map((name) => `the Run Command ${name}`),
};
