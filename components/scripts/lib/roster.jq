# From the record of every node that the cluster knows, to the policy that refuses all but the admitted.
{
  apiVersion: "v1",
  kind: "List",
  items: [
    {
      kind: "ValidatingAdmissionPolicy",
      metadata: { annotations: { "bulkhead/nodes": tojson } },
      spec: {
        failurePolicy: "Fail",
        matchConstraints: {
          resourceRules: [{ apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*/*"] }]
        },
        matchConditions: [{
          name: "nodes",
          expression: "request.userInfo.username.startsWith('system:node:') || 'system:nodes' in request.userInfo.?groups.orValue([])"
        }],
        validations: [{
          expression: "request.userInfo.username in \([to_entries[] | select(.value.admitted) | "system:node:\(.key)"] | tojson)",
          reason: "Forbidden",
          message: "this node is not in the roster (revision \($revision))"
        }]
      }
    },
    { kind: "ValidatingAdmissionPolicyBinding", spec: { policyName: "bulkhead-roster", validationActions: ["Deny"] } }
    | .apiVersion = "admissionregistration.k8s.io/v1"
    | .metadata.name = "bulkhead-roster"
  ]
}
