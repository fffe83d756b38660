import { type Binding, binding } from "./bindings";

/** People and Pulumi have a group each, so that RBAC can revoke one and leave the other. */
export const adminGroups = { people: "bulkhead:admins", pulumi: "bulkhead:pulumi" };

/** Makes a group's members administrators, under the group's own name. */
export const adminBinding = (name: string): Binding => binding({ name }, "cluster-admin", { kind: "Group", name });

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
    ...Object.values(adminGroups).map(adminBinding),
  ],
};
