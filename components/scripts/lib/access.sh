#!/bin/bash
# Who may use the cluster. access.json has the shared kubeconfig's binding, people's bindings and the revoked subjects.
# shellcheck disable=SC2016 # jq expands these.
# shellcheck source=membership.sh
source /usr/local/lib/bulkhead/membership.sh

rbac=/apis/rbac.authorization.k8s.io/v1
shared_binding=$rbac/clusterrolebindings/bulkhead:admins

warn() {
  echo "bulkhead: warning: $*" >&2
}

create_missing_namespaces() {
  local namespace
  for namespace in $(jq -r '[.people[].metadata.namespace // empty] | unique[]' access.json); do
    [[ $(api_status GET "/api/v1/namespaces/$namespace") == 200 ]] || quietly kube create namespace "$namespace"
  done
}

warn_of_missing_roles() {
  local role
  for role in $(jq -r '[.people[].roleRef.name] | unique[]' access.json); do
    [[ $(api_status GET "$rbac/clusterroles/$role") != 404 ]] || warn "access: there is no ClusterRole $role yet, so it grants nothing."
  done
}

grant_people() {
  [[ $(jq '.people | length' access.json) != 0 ]] || return 0
  create_missing_namespaces
  warn_of_missing_roles
  jq '{ apiVersion: "v1", kind: "List", items: .people }' access.json >people.json
  apply people.json
}

# Prints a method, a path and a body. A revoked subject also leaves the bindings of others, which it may have made itself.
binding_edits() {
  jq -r --slurpfile access access.json --arg rbac "$rbac" '$access[0] as { $people, $revoked }
    | def place: [.metadata.namespace, .metadata.name]; def is_revoked: { kind, name } | IN($revoked[]);
    .items[] | (.metadata | $rbac + (if .namespace then "/namespaces/\(.namespace)/" else "/cluster" end)
      + "rolebindings/\(.name | @uri)") as $path
    | ((.subjects // []) | map(select(is_revoked | not))) as $kept
    | if .metadata.labels["bulkhead/access"] and (place | IN($people[] | place) | not) then "DELETE \($path)"
      elif $kept == (.subjects // []) then empty
      elif $kept == [] and .metadata.name == "bulkhead:admins" then "DELETE \($path)"
      else "PATCH \($path) \({ metadata: { resourceVersion: .metadata.resourceVersion }, subjects: $kept } | tojson)" end'
}

edit_bindings() {
  local kind method path body
  for kind in clusterrolebindings rolebindings; do
    api GET "$rbac/$kind" | binding_edits >edits || return
    while read -r method path body; do
      api "$method" "$path" "$body" || return
    done <edits
  done
}

revoke_the_rest() {
  [[ $(jq '.people + .revoked | length' access.json) == 0 ]] || within 60 edit_bindings
}

bind_shared_kubeconfig() {
  # A binding's role cannot be edited.
  if api_call GET "$shared_binding" && [[ $(jq -r .roleRef.name <<<"$body") != cluster-admin ]]; then
    within 30 api DELETE "$shared_binding"
  fi
  jq .admin access.json >admin.json
  apply admin.json
}

# Once for each generation: whoever deletes the binding may have done so to kill a stolen copy.
grant_shared_kubeconfig() {
  local group
  group=$(jq -r '.admin.subjects[0].name // empty' access.json)
  [[ $group ]] || return 0
  once_for admins "$group" bind_shared_kubeconfig
  [[ $(api_status GET "$shared_binding") != 404 ]] ||
    warn "Somebody deleted the binding of the exported kubeconfig, and it stays deleted. Add one to adminKubeconfig.generation for a new one."
}

# Revoking comes first, so that no grant which fails can hold it up.
converge_access() {
  apply core-bindings.json
  revoke_the_rest
  grant_shared_kubeconfig
  grant_people
}
