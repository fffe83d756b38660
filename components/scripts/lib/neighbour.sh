#!/bin/bash
# shellcheck source=common.sh
source /usr/local/lib/bulkhead/common.sh
# shellcheck source=pod-traffic.sh
source /usr/local/lib/bulkhead/pod-traffic.sh

host_is_up() {
  answers "$1" 10250 || answers "$1" 22
}

# Once in a worker's life, since the neighbour may leave. One that is dead proves nothing, and must not be in the way.
meet_neighbour() {
  local name address
  read -r name address <<<"$NEIGHBOUR"
  [[ -f $state/newcomer ]] || return 0
  is_routed || return 0
  # The tunnel takes a newcomer at `settle`, which tries it then.
  if [[ $(jq .encrypted "$state/network.json") != true ]] && ! reaches_probe_of "$address" && host_is_up "$address"; then
    within 15 reaches_probe_of "$address" || fail "$(no_pod_traffic_to "$name" "$address")"
  fi
  rm "$state/newcomer"
}
