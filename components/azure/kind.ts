// The `bulkhead` command loads this file, so nothing that it imports may need azure-native, which is optional.
import type { HostKind } from "../hosts/kind";
import type { AzureAccess } from "./plan/access";
import { azureRemote } from "./remote";

const KEPT_BY_AZURE =
  "Azure keeps each step's protected parameters, the node's enrolment key among them, and hands them to root on that " +
  "VM on request. Bulkhead erases the copy on disk after each delivery. The key can do only what that node's kubelet can.";

const KEPT_ON_DISK = "bulkhead-forget.timer is not active, so Azure's copy of the enrolment key stays on disk";

export const azureKind: HostKind<AzureAccess> = {
  connect: azureRemote,
  retention: {
    // Azure writes every step's protected parameters to disk again with each Run Command. This timer erases them.
    probe: "systemctl is-active bulkhead-forget.timer || true",
    judge: (state) =>
      state === "active" ? { status: "warn", detail: KEPT_BY_AZURE } : { status: "fail", detail: KEPT_ON_DISK },
  },
};
