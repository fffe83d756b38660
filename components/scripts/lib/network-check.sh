#!/bin/bash
# From a control plane to every node, so the cost is linear and no worker runs a step for it.
# shellcheck source=membership.sh
source /usr/local/lib/bulkhead/membership.sh
# shellcheck source=pod-traffic.sh
source /usr/local/lib/bulkhead/pod-traffic.sh

# Of the lines "NAME ADDRESS" that it reads, prints those whose probe does not answer.
unreached() {
  local name address started=0
  while read -r name address; do
    { reaches_probe_of "$address" || echo "$name $address"; } &
    ((++started % 32)) || wait
  done
  wait
}

heartbeat_of() {
  api GET "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/$1" 2>/dev/null | jq -r .spec.renewTime || true
}

# Usage: nodes_with_probes NODE_LIST_FILE. Prints name and address of each but this one.
nodes_with_probes() {
  jq -r --slurpfile known known.json '.items[].metadata | select(.annotations["bulkhead/probe"] and .name != env.NODE_NAME)
    | "\(.name) \($known[0][.name].address // empty)"' "$1"
}

# Usage: fail_for_live_nodes UNREACHED_FILE
# A dead node says nothing of the network. A live one renews its lease every ten seconds.
fail_for_live_nodes() {
  local name address
  local -A heartbeats=()
  while read -r name address; do
    heartbeats[$name]=$(heartbeat_of "$name")
  done <"$1"
  sleep 15
  unreached <"$1" | sort >still-unreached
  while read -r name address; do
    [[ $(heartbeat_of "$name") != "${heartbeats[$name]}" ]] || continue
    reaches_probe_of "$address" || fail "$(no_pod_traffic_to "$name" "$address")"
  done <still-unreached
}

check_pod_network() {
  is_routed || return 0
  within 60 api GET /api/v1/nodes
  nodes_with_probes output | unreached >unreached-nodes
  [[ -s unreached-nodes ]] || return 0
  fail_for_live_nodes unreached-nodes
}
