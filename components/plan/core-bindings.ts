import { adminGroup } from "./access";
import { type Binding, binding } from "./bindings";

/** Apart from the shared kubeconfig's, so that RBAC can revoke one and leave the other. */
export const pulumiGroup = "bulkhead:pulumi";

/** Makes a group's members administrators, by default under the group's own name. */
export const adminBinding = (group: string, name = group): Binding =>
  binding({ name }, "cluster-admin", { kind: "Group", name: group });

/** One name serves every generation of the shared kubeconfig. */
export const sharedAdminBinding = (group: string): Binding => adminBinding(group, adminGroup(1));

const selfRenewal = "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient";

export const coreBindings = {
  apiVersion: "v1",
  kind: "List",
  items: [
    binding({ name: "bulkhead:node-certificates" }, selfRenewal, { kind: "Group", name: "system:nodes" }),
    binding({ name: "bulkhead:kubelet-client" }, "system:kubelet-api-admin", {
      kind: "User",
      name: "kube-apiserver-kubelet-client",
    }),
    adminBinding(pulumiGroup),
  ],
};
