/** People and Pulumi have a group each, so that RBAC can revoke one and leave the other. */
export const adminGroups = { people: "bulkhead:admins", pulumi: "bulkhead:pulumi" };

function binding(name: string, role: string, kind: "Group" | "User", subject: string): object {
  const apiGroup = "rbac.authorization.k8s.io";
  return {
    apiVersion: `${apiGroup}/v1`,
    kind: "ClusterRoleBinding",
    metadata: { name },
    roleRef: { apiGroup, kind: "ClusterRole", name: role },
    subjects: [{ apiGroup, kind, name: subject }],
  };
}

const selfRenewal = "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient";

export const coreBindings = {
  apiVersion: "v1",
  kind: "List",
  items: [
    binding("bulkhead:node-certificates", selfRenewal, "Group", "system:nodes"),
    binding("bulkhead:kubelet-client", "system:kubelet-api-admin", "User", "kube-apiserver-kubelet-client"),
    ...Object.values(adminGroups).map((group) => binding(group, "cluster-admin", "Group", group)),
  ],
};
