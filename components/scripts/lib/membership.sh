#!/bin/bash
# declared.json is what the stack asks for; known.json is the roster's record of the nodes that it has admitted.
# Every control plane runs this in turn. The first does the work, and each checks its own API server.
# shellcheck disable=SC2016 # jq expands these.
# shellcheck source=api.sh
source /usr/local/lib/bulkhead/api.sh
# shellcheck source=drain.sh
source /usr/local/lib/bulkhead/drain.sh
# shellcheck source=etcd.sh
source /usr/local/lib/bulkhead/etcd.sh

export KUBECONFIG=/etc/kubernetes/admin.conf
api_server=127.0.0.1:6443
api_client=admin.pem

kube() {
  kubectl --server "https://$api_server" --cache-dir cache --request-timeout 60s "$@"
}

apply() {
  within 60 kube apply --server-side --force-conflicts --field-manager bulkhead --validate=false -f "$1"
}

read_roster() {
  client_of "$KUBECONFIG" >admin.pem
  within 90 api GET /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies ||
    fail "The API here does not serve admin.conf. If etcd has lost quorum, bring a control plane back; if rights are gone, see \`bulkhead break-glass\`."
  jq '[.items[].metadata | select(.name == "bulkhead-roster").annotations["bulkhead/nodes"]][0] // "{}" | fromjson' \
    output >known.json
}

# Usage: query JQ_OPTION... FILTER. The filter gets the record, and $declared.
query() {
  jq --slurpfile all declared.json "${@:1:$#-1}" "\$all[0] as \$declared | ${*: -1}" known.json
}

roster_revision() {
  query -c 'map_values(select(.admitted)) | keys' | sha256sum | cut -c-8
}

fetch_list() {
  api_call GET /api/v1/namespaces/kube-system/configmaps/bulkhead-network || [[ $status == 404 ]] || return
  jq -r '.data.list // "{}"' <<<"$body" >list.json
}

# What the nodes' firewalls follow, as network-list.sh publishes it. Writes list.json.
read_list() {
  within 60 fetch_list
}

# Usage: write_list FILE. The time makes it a change even if the list is the same.
write_list() {
  jq '{ apiVersion: "v1", kind: "ConfigMap", data: { list: tojson },
    metadata: { namespace: "kube-system", name: "bulkhead-network", annotations: { "bulkhead/written": (now | tostring) } } }' \
    "$1" >list-object.json
  apply list-object.json
}

# A new node may have the address of one that was cut off.
reopen_declared_addresses() {
  read_list
  jq -c --slurpfile declared declared.json '[$declared[0][] | select(.lost | not).address] as $live
    | select(.cutOff // [] | . != . - $live) | .cutOff -= $live' list.json >reopened.json
  [[ ! -s reopened.json ]] || write_list reopened.json
}

converge_pod_claims() {
  if [[ $(jq .antiSpoofing "$state/network.json") == true ]]; then
    jq -L "$toolkit" --slurpfile facts "$state/network.json" -f "$toolkit/pod-claims.jq" known.json >pod-claims.json
    apply pod-claims.json
  elif [[ $(api_status GET /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/bulkhead-pod-claims) != 404 ]]; then
    # The policy goes last, so an interrupted removal is taken up again.
    within 60 kube delete --ignore-not-found validatingadmissionpolicybinding,validatingadmissionpolicy bulkhead-pod-claims
  fi
}

write_roster() {
  query "$@" >next.json
  mv next.json known.json
  jq --arg revision "$(roster_revision)" -f "$toolkit/roster.jq" known.json >roster.json
  apply roster.json
  reopen_declared_addresses
}

# Usage: roster_is_enforced REVISION. Whether that revision is what refuses a node that is not in it.
roster_is_enforced() {
  [[ $(api POST '/api/v1/nodes?dryRun=All' '{"metadata":{"name":"not.a--node"}}' \
    -H 'Impersonate-User: system:node:not.a--node' -H 'Impersonate-Group: system:nodes') == *"revision $1"* ]]
}

wait_for_roster() {
  within 60 roster_is_enforced "$(roster_revision)" || fail "The roster does not take effect. See the API server's log."
}

leave_etcd() {
  [[ $(query -r --arg name "$1" '.[$name].role') == control-plane ]] || return 0
  within 90 remove_etcd_member "$(query -r --arg name "$1" '.[$name].address')" ||
    fail "etcd cannot let $1 go and keep quorum. Bring the other control planes back first."
}

has_no_pods() {
  local pods
  pods=$(pods_on "$1") && [[ -z $pods ]]
}

# A node can put a finalizer on its pods and on itself, which nobody would ever take off.
drop_finalizers() {
  local namespace pod patch='{"metadata":{"finalizers":null}}'
  api_call PATCH "/api/v1/nodes/$1" "$patch" || [[ $status == 404 ]] || return
  pods_on "$1" >pods-left || return
  while read -r namespace pod; do
    api_call PATCH "/api/v1/namespaces/$namespace/pods/$pod" "$patch" || true
  done <pods-left
  kube delete pods -A --field-selector "spec.nodeName=$1" --force --grace-period 0 --wait=false && has_no_pods "$1"
}

is_deleted() {
  has_no_pods "$1" && [[ $(api_status GET "/api/v1/nodes/$1") == 404 ]]
}

# Pods still bound to a name would let its certificate read their Secrets. Honest finalizers get a while to run.
delete_node() {
  within 60 kube delete node "$1" --ignore-not-found --wait=false
  within 60 kube delete pods -A --field-selector "spec.nodeName=$1" --force --grace-period 0 --wait=false
  within 20 is_deleted "$1" 2>/dev/null || within 60 drop_finalizers "$1" ||
    fail "Pods stay bound to $1, whose certificate can so read their Secrets. Delete them, then run \`pulumi up\` again."
}

# Marks are annotations on kube-system. They tell every control plane what has been done for the whole cluster.
mark_of() {
  api GET /api/v1/namespaces/kube-system | jq -r --arg key "bulkhead/$1" '.metadata.annotations[$key] // ""'
}

# Usage: set_mark NAME VALUE
set_mark() {
  within 30 api PATCH /api/v1/namespaces/kube-system \
    "$(jq -nc --arg key "bulkhead/$1" --arg value "$2" '{ metadata: { annotations: { ($key): $value } } }')"
}

# Usage: once_for NAME VALUE COMMAND... Work that is cut off matches no value, so taking the edit back does it again.
once_for() {
  [[ $(mark_of "$1") != "$2" ]] || return 0
  set_mark "$1" unfinished
  "${@:3}"
  set_mark "$1" "$2"
}
