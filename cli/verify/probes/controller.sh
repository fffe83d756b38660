# shellcheck shell=bash disable=SC2034,SC2154 # api.sh reads $server and sets $body.
# Does what Cluster API's controller does: patches a blocking owner reference onto a Secret.
# Settings: ADDRESS, CONTROLLER_NAMESPACE, CONTROLLER_NAME, SECRET_NAMESPACES, and STAND_IN if there is no controller.
use_kubeconfig /etc/kubernetes/admin.conf || exit
server=https://$ADDRESS:6443
if [[ -z ${STAND_IN-} ]]; then
  call GET "/api/v1/namespaces/$CONTROLLER_NAMESPACE/serviceaccounts/$CONTROLLER_NAME"
  answer controller-account
  [[ $status == 2* ]] || exit
fi

as_controller() { call "$@" -H "Impersonate-User: system:serviceaccount:$CONTROLLER_NAMESPACE:$CONTROLLER_NAME"; }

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
    subresource: "finalizers", name: "bulkhead-verify"}}}')" && jq -r .status.allowed <<<"$body"
}

# grant SECRET_JSON RBAC_PATH: gives the stand-in the controller's rights over that one Secret, which owns the grant.
grant() {
  local metadata _
  metadata=$(jq '.metadata | {name, ownerReferences: [{apiVersion: "v1", kind: "Secret", name, uid}]}' <<<"$1")
  call POST "$2/roles" "$(jq '{metadata: ., rules: [
    {apiGroups: [""], resources: ["secrets"], resourceNames: [.name], verbs: ["get", "patch", "delete"]},
    {apiGroups: ["controlplane.cluster.x-k8s.io"], resources: ["kubeadmcontrolplanes/finalizers"],
      resourceNames: ["bulkhead-verify"], verbs: ["update"]}]}' <<<"$metadata")" || return
  call POST "$2/rolebindings" "$(jq '{metadata: ., roleRef: {kind: "Role", name}, subjects: [
    {kind: "ServiceAccount", namespace: env.CONTROLLER_NAMESPACE, name: env.CONTROLLER_NAME}]}' <<<"$metadata")" || return
  for _ in {1..25}; do
    as_controller GET "$secret" '' && return
    sleep 0.2
  done
  return 1
}

tidy() {
  [[ -z ${STAND_IN-} ]] || for kind in rolebindings roles; do call DELETE "$rbac/$kind/$name"; done
  call DELETE "$secret"
}

# The plugin checks `delete` only when an object changes, and a dry run cannot change what does not exist. So this is
# where verify really writes: an empty Secret, deleted however the probe ends.
try_in() (
  name=bulkhead-verify-$RANDOM$RANDOM
  secret=/api/v1/namespaces/$1/secrets/$name
  rbac=/apis/rbac.authorization.k8s.io/v1/namespaces/$1
  trap tidy EXIT
  trap exit HUP INT TERM PIPE
  outcome=unprepared
  if call POST "${secret%/*}" '{"metadata": {"name": "'"$name"'"}}' &&
    { [[ -z ${STAND_IN-} ]] || grant "$body" "$rbac"; }; then
    outcome=blocking
    # Until Cluster API is installed the plugin cannot look the owner's kind up, and refuses everyone.
    if ! set_owner "$secret" true && [[ $(refusal) == *'cannot find RESTMapping'* ]]; then
      set_owner "$secret" false
      outcome=reviewed-$(may_finalize "$1")
    fi
  fi
  fact owner-reference "$1" "$outcome" "$status" "$(refusal | sed 's/.* is forbidden: //' | cut -c 1-120)"
)

for namespace in ${SECRET_NAMESPACES-}; do try_in "$namespace"; done
