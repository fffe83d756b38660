const apiGroup = "rbac.authorization.k8s.io";

export type Subject =
  { kind: "Group" | "User"; name: string } | { kind: "ServiceAccount"; namespace: string; name: string };

/** With a namespace it is a RoleBinding to a Role there, and without one a ClusterRoleBinding to a ClusterRole. */
export interface BindingMetadata {
  namespace?: string;
  name: string;
}

type Kind<Metadata> = Metadata extends { namespace: string } ? "RoleBinding" : "ClusterRoleBinding";

export type NamespacedBinding = Binding<Required<BindingMetadata>>;

export interface Binding<Metadata extends BindingMetadata = BindingMetadata> {
  apiVersion: `${typeof apiGroup}/v1`;
  kind: Kind<Metadata>;
  metadata: Metadata;
  roleRef: { apiGroup: string; kind: "Role" | "ClusterRole"; name: string };
  subjects: (Subject & { apiGroup?: string })[];
}

/** Grants one role to one subject, written as the API server stores it so that the two can be compared. */
export function binding<Metadata extends BindingMetadata>(
  metadata: Metadata,
  role: string,
  subject: Subject,
): Binding<Metadata> {
  const roleKind = metadata.namespace === undefined ? "ClusterRole" : "Role";
  return {
    apiVersion: `${apiGroup}/v1`,
    kind: `${roleKind}Binding` as Kind<Metadata>,
    metadata,
    roleRef: { apiGroup, kind: roleKind, name: role },
    subjects: [subject.kind === "ServiceAccount" ? subject : { apiGroup, ...subject }],
  };
}
