#!/bin/bash
# Watches the list with the kubelet's credential, enforces it, and says so on the Node, where `settle` waits for it.
set -euo pipefail
# shellcheck source=enforce.sh
source "${BASH_SOURCE%/*}/enforce.sh"
# shellcheck source=../lib/api.sh
source "${BASH_SOURCE%/*}/api.sh"

api_server=$(fact endpoint)
read -r _ node _ </etc/bulkhead/member
# What the Node says, as far as this process knows, and whether that is the last word on this list.
reported=
finished=false

# Prints the list as it is, and again at each change.
watch_list() {
  local query='watch=true&timeoutSeconds=300&fieldSelector=metadata.name=bulkhead-network'
  api GET "/api/v1/namespaces/kube-system/configmaps?$query" '' -N -m 320 --connect-timeout 5 --keepalive-time 5 2>/dev/null |
    jq -r --unbuffered 'select(.type == "ADDED" or .type == "MODIFIED").object.data.list'
}

# Only a list that worked is kept, so a bad one cannot stop the next boot.
take_list() {
  reported=
  finished=false
  [[ $1 != "$(<"$list")" ]] || return 0
  printf '%s\n' "$1" >"$list.new"
  enforce "$list.new"
  sync "$list.new"
  mv "$list.new" "$list"
}

engine_tasks() {
  local containers
  containers=$(ctr -n k8s.io containers list -q 'labels."io.kubernetes.container.name"==bulkhead-network-policy') || return
  ctr -n k8s.io tasks list -q | { grep -xF "${containers:-none}" || true; }
}

engine_has_rules() {
  nft list table "${engine_table[@]}" >/dev/null 2>&1
}

# After `nft flush ruleset` the engine would not write its rules again until a pod or a policy changed.
restart_engine_without_rules() {
  local task
  if [[ ! -f $engine_mark ]] || engine_has_rules; then return; fi
  for task in $(engine_tasks 2>/dev/null); do
    ctr -n k8s.io tasks kill "$task" || true
  done
}

engine_is_as_listed() {
  local tasks
  if [[ $(jq .networkPolicy "$list") == true ]]; then
    engine_has_rules
  elif [[ -f $engine_mark ]]; then
    tasks=$(engine_tasks) && [[ -z $tasks ]] && remove_engine_rules
  fi
}

report() {
  local patch progress
  progress=$(sha256sum <"$list" | cut -c-16)
  engine_is_as_listed || progress+=' but for the engine'
  [[ $progress != "$reported" ]] || return 0
  patch=$(jq -nc --arg list "$progress" --rawfile key /etc/bulkhead/wireguard.pub \
    '{ metadata: { annotations: { "bulkhead/network-list": $list, "bulkhead/wireguard-key": ($key | rtrimstr("\n")) } } }')
  api_call PATCH "/api/v1/nodes/$node" "$patch" || return 0
  reported=$progress
  [[ $progress == *engine ]] || finished=true
}

# Ends with the watch. Between lists it wakes, for a report that is still owed.
follow() {
  local part line='' code
  while true; do
    code=0
    IFS= read -r -t 2 part || code=$?
    line+=$part
    if ((code == 0)); then take_list "$line"; fi
    ((code > 128)) || line=
    $finished || report
    ((code != 1)) || return 0
  done < <(watch_list)
}

restart_engine_without_rules
while true; do
  if [[ -f /var/lib/kubelet/pki/kubelet-client-current.pem ]]; then follow; fi
  sleep 1
done
