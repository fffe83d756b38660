# shellcheck shell=bash disable=SC2154 # api.sh sets $status and $body.
# Does what Cluster API's controller does: patches a blocking owner reference onto a Secret.
# Settings: ADDRESS, CONTROLLER_NAMESPACE, CONTROLLER_NAME, SECRET_NAMESPACES, and STAND_IN if there is no controller.

find_controller_account() {
  [[ -z ${STAND_IN-} ]] || return 0
  api_call GET "/api/v1/namespaces/$CONTROLLER_NAMESPACE/serviceaccounts/$CONTROLLER_NAME"
  answer controller-account
  [[ $status == 2* ]]
}

# as_controller METHOD PATH [BODY]
as_controller() {
  api_call "$1" "$2" "${3-}" -H "Impersonate-User: system:serviceaccount:$CONTROLLER_NAMESPACE:$CONTROLLER_NAME"
}

# set_owner SECRET_PATH BLOCKING
set_owner() {
  as_controller PATCH "$1?dryRun=All" "$(jq -n --argjson blocking "$2" '{metadata: {ownerReferences: [{
    apiVersion: "controlplane.cluster.x-k8s.io/v1beta2", kind: "KubeadmControlPlane", name: "bulkhead-verify", uid: "0",
    controller: true, blockOwnerDeletion: $blocking}]}}')"
}

# The question that the admission plugin puts to the authoriser about a blocking reference.
may_finalize() {
  as_controller POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews "$(jq -n --arg namespace "$1" '{
    apiVersion: "authorization.k8s.io/v1", kind: "SelfSubjectAccessReview", spec: {resourceAttributes: {
    namespace: $namespace, verb: "update", group: "controlplane.cluster.x-k8s.io", resource: "kubeadmcontrolplanes",
    subresource: "finalizers", name: "bulkhead-verify"}}}')" || return
  jq -r .status.allowed <<<"$body"
}

# stand_in_role <METADATA
stand_in_role() {
  jq '{metadata: ., rules: [
    {apiGroups: [""], resources: ["secrets"], resourceNames: [.name], verbs: ["get", "patch", "delete"]},
    {apiGroups: ["controlplane.cluster.x-k8s.io"], resources: ["kubeadmcontrolplanes/finalizers"],
      resourceNames: ["bulkhead-verify"], verbs: ["update"]}]}'
}

# stand_in_binding <METADATA
stand_in_binding() {
  jq '{metadata: ., roleRef: {kind: "Role", name}, subjects: [
    {kind: "ServiceAccount", namespace: env.CONTROLLER_NAMESPACE, name: env.CONTROLLER_NAME}]}'
}

wait_for_grant() {
  local _
  for _ in {1..25}; do
    if as_controller GET "$secret"; then return; fi
    sleep 0.2
  done
  return 1
}

# grant SECRET_JSON: gives the stand-in the controller's rights over that one Secret, which owns the grant.
grant() {
  local metadata
  metadata=$(jq '.metadata | {name, ownerReferences: [{apiVersion: "v1", kind: "Secret", name, uid}]}' <<<"$1")
  api_call POST "$rbac/roles" "$(stand_in_role <<<"$metadata")" || return
  api_call POST "$rbac/rolebindings" "$(stand_in_binding <<<"$metadata")" || return
  wait_for_grant
}

create_secret() {
  api_call POST "${secret%/*}" '{"metadata": {"name": "'"$name"'"}}' || return
  [[ -z ${STAND_IN-} ]] || grant "$body"
}

delete_secret() {
  if [[ -n ${STAND_IN-} ]]; then
    api_call DELETE "$rbac/rolebindings/$name"
    api_call DELETE "$rbac/roles/$name"
  fi
  api_call DELETE "$secret"
}

# The plugin checks `delete` only when an object changes, and a dry run cannot change what does not exist. So this is
# where verify really writes: an empty Secret, deleted however the probe ends.
try_in() (
  name=bulkhead-verify-$RANDOM$RANDOM
  secret=/api/v1/namespaces/$1/secrets/$name
  rbac=/apis/rbac.authorization.k8s.io/v1/namespaces/$1
  trap delete_secret EXIT
  trap exit HUP INT TERM PIPE
  outcome=unprepared
  if create_secret; then
    outcome=blocking
    # Until Cluster API is installed the plugin cannot look the owner's kind up, and refuses everyone.
    if ! set_owner "$secret" true && [[ $(api_error) == *'cannot find RESTMapping'* ]]; then
      set_owner "$secret" false
      outcome=reviewed-$(may_finalize "$1")
    fi
  fi
  fact owner-reference "$1" "$outcome" "$status" "$(api_error | sed 's/.* is forbidden: //' | cut -c 1-120)"
)

try_each_namespace() {
  local namespace
  for namespace in ${SECRET_NAMESPACES-}; do
    try_in "$namespace"
  done
}

use_local_admin || exit
find_controller_account || exit
try_each_namespace
