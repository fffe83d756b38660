# From the record of nodes to the policy that keeps a worker from passing for another's pod. NetworkPolicy and Services
# believe a pod's labels and the address in its status, and NodeRestriction lets a kubelet choose both.
include "facts";
(
  to_entries | map(select(.value.admitted and .value.role == "worker")
    | { key: "system:node:\(.key)", value: [.value.address, (.value.address | pod_range($facts[0]))] })
  | from_entries
) as $workers
| {
  apiVersion: "v1",
  kind: "List",
  items: [
    {
      kind: "ValidatingAdmissionPolicy",
      spec: {
        failurePolicy: "Fail",
        matchConstraints: {
          resourceRules: [
            { apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] },
            { apiGroups: [""], apiVersions: ["v1"], operations: ["UPDATE"], resources: ["pods/status"] }
          ]
        },
        matchConditions: [{ name: "workers", expression: "request.userInfo.username in \($workers | keys | tojson)" }],
        variables: [{ name: "own", expression: "dyn(\($workers | tojson))[request.userInfo.username]" }],
        validations: [
          {
            expression: "request.operation != 'CREATE'",
            reason: "Forbidden",
            message: "a worker may not publish static pods while podNetwork.antiSpoofing is on"
          },
          {
            expression: ("!has(object.status.podIPs) || object.status.podIPs.all(each, has(object.spec.hostNetwork) && object.spec.hostNetwork"
              + " ? each.ip == string(variables.own[0]) : cidr(string(variables.own[1])).containsIP(string(each.ip)))"),
            reason: "Forbidden",
            message: "that address is not this node's to give to a pod"
          }
        ]
      }
    },
    { kind: "ValidatingAdmissionPolicyBinding", spec: { policyName: "bulkhead-pod-claims", validationActions: ["Deny"] } }
    | .apiVersion = "admissionregistration.k8s.io/v1"
    | .metadata.name = "bulkhead-pod-claims"
  ]
}
