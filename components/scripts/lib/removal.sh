#!/bin/bash
# Takes a node out of etcd and the API. Part of membership.sh.
# shellcheck disable=SC2016,SC2154 # jq expands these, and api.sh sets $status.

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
