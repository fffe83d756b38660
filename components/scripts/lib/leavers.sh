#!/bin/bash
# What comes before a node's removal: the others get their labels and taints, and then its pods.
# shellcheck disable=SC2016,SC2154 # jq expands these, and common.sh sets $toolkit.
# shellcheck source=membership.sh
source /usr/local/lib/bulkhead/membership.sh

# Before they are set, or those of an interrupted step would pass for somebody else's and never be removed.
claim_labels_and_taints() {
  write_roster 'with_entries($declared[.key] as $want
    | .value.labels += $want.labels | .value.taints |= (. + $want.taints // [] | unique))'
}

patch_nodes() {
  local name patch
  api GET /api/v1/nodes |
    jq -r --slurpfile declared declared.json --slurpfile known known.json -f "$toolkit/node-patches.jq" >patches || return
  while read -r name patch; do
    api PATCH "/api/v1/nodes/$name" "$patch" || return
  done <patches
}

apply_labels_and_taints() {
  claim_labels_and_taints
  within 60 patch_nodes
}

can_be_drained() {
  [[ $(query --arg name "$1" '.[$name].admitted') == true && $(readiness_of "$1") == True ]]
}

holds_no_volume() {
  api GET "/api/v1/nodes/$1" | jq -e '.status.volumesAttached | length == 0'
}

# Usage: drain_ready_nodes NAME...
drain_ready_nodes() {
  local name ready=()
  for name in "$@"; do
    if can_be_drained "$name"; then ready+=("$name"); fi
  done
  for name in "${ready[@]}"; do
    drain "$name"
  done
  # Kubernetes keeps a disk for six minutes on a Node that was deleted with it. A DaemonSet's is never let go.
  for name in "${ready[@]}"; do
    within 120 holds_no_volume "$name" 2>/dev/null || true
  done
}
