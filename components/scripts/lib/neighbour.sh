#!/bin/bash
# shellcheck source=common.sh
source /usr/local/lib/bulkhead/common.sh
# shellcheck source=pod-traffic.sh
source /usr/local/lib/bulkhead/pod-traffic.sh

# Once in a worker's life, since the neighbour may leave. One that is dead proves nothing, and must not be in the way.
meet_neighbour() {
  local name address
  read -r name address <<<"$NEIGHBOUR"
  if [[ ! -f $state/newcomer ]] || ! is_routed; then return; fi
  if ! reaches_probe_of "$address" && { answers "$address" 10250 || answers "$address" 22; }; then
    within 15 reaches_probe_of "$address" || fail "$(no_pod_traffic_to "$name" "$address")"
  fi
  rm "$state/newcomer"
}
