#!/bin/bash
# Drains the workers in PREDECESSORS once their successor has joined, so that their machines can go before `settle` ends
# their membership.
# shellcheck source-path=SCRIPTDIR/../lib source=../lib/leavers.sh
source /usr/local/lib/bulkhead/leavers.sh
# shellcheck source=../lib/network-list.sh
source /usr/local/lib/bulkhead/network-list.sh

read -ra leavers <<<"$PREDECESSORS"

is_ready() {
  [[ $(readiness_of "$1") == True ]]
}

wait_for_successor() {
  within 300 is_ready "$SUCCESSOR" || fail "$SUCCESSOR is not Ready, so ${leavers[0]} stays. See \`kubectl describe node $SUCCESSOR\`."
}

delete_leavers() {
  local name
  for name in "${leavers[@]}"; do
    delete_node "$name"
  done
}

read_roster
apply_labels_and_taints
publish_members
wait_for_successor
drain_ready_nodes "${leavers[@]}"
delete_leavers
