#!/bin/bash
# Publishes the members and the addresses that are cut off, in the one ConfigMap that each node's follower.sh watches.
# containment.json is what the stack asks for.
# shellcheck source=network-check.sh
source /usr/local/lib/bulkhead/network-check.sh

engine=/apis/apps/v1/namespaces/kube-system/daemonsets/bulkhead-network-policy

asks_for() {
  [[ $(jq ".$1" containment.json) == true ]]
}

# Usage: compose_list LEAVERS_TOO. Writes next-list.json.
compose_list() {
  read_list
  within 60 api GET /api/v1/nodes
  mv output nodes.json
  jq -c --argjson leavers "$1" --slurpfile known known.json --slurpfile declared declared.json \
    --slurpfile wanted containment.json --slurpfile nodes nodes.json -f "$toolkit/next-list.jq" list.json >next-list.json
}

# Usage: publish_list [LEAVERS_TOO]
publish_list() {
  compose_list "${1:-false}"
  cmp -s list.json next-list.json || write_list next-list.json
}

# Before any drain, so that pods which move to a new node find it in the tunnel.
publish_members() {
  is_routed || return 0
  apply list-rights.json
  publish_list
}

# After they have left etcd, which may need their vote for that, and before the roster forgets their addresses.
cut_off_leavers() {
  is_routed || return 0
  [[ $(query 'all(.admitted)') == true ]] || publish_list true
}

engine_is_current() {
  api GET "$engine" | jq -e '.status.observedGeneration == .metadata.generation'
}

converge_policy_engine() {
  if asks_for networkPolicy; then
    apply policy-engine.json
    within 120 engine_is_current
  elif [[ $(api_status GET /apis/rbac.authorization.k8s.io/v1/clusterroles/bulkhead:network-policy) != 404 ]]; then
    # The role goes last, so an interrupted removal is taken up again.
    jq '.items |= reverse' policy-engine.json >reversed.json
    within 60 kube delete --ignore-not-found --wait=false -f reversed.json
  fi
}

# Writes the file `lagging`, without the nodes in the file `dead`.
find_lagging() {
  publish_list
  within 60 api GET '/api/v1/namespaces/kube-system/pods?labelSelector=k8s-app=bulkhead-network-policy'
  jq -r --arg revision "$(sha256sum <next-list.json | cut -c-16)" --slurpfile nodes nodes.json --slurpfile engines output \
    -f "$toolkit/lagging.jq" next-list.json | awk 'FILENAME == "dead" { dead[$1]; next } !($1 in dead)' dead - >lagging
}

# A live node renews its lease every ten seconds. A dead one takes the list when it is back.
note_dead_nodes() {
  local name
  local -A heartbeats=()
  while read -r name _; do
    heartbeats[$name]=$(heartbeat_of "$name")
  done <lagging
  follow_for 15
  while read -r name _; do
    if [[ $(heartbeat_of "$name") == "${heartbeats[$name]-}" ]]; then echo "$name" >>dead; fi
  done <lagging
}

# Usage: follow_for SECONDS. Returns as soon as no node lags.
follow_for() {
  local deadline=$((SECONDS + $1))
  find_lagging
  while [[ -s lagging ]] && ((SECONDS < deadline)); do
    sleep 0.5
    find_lagging
  done
}

fail_for_lagging_nodes() {
  local name reason cause
  read -r name reason <lagging
  case $reason in
  engine) cause="The NetworkPolicy engine does not run on $name. See \`kubectl -n kube-system describe pods -l k8s-app=bulkhead-network-policy\`, and networkPolicy.image." ;;
  engine-rules) cause="The NetworkPolicy engine on $name has not set its rules, or has not stopped. See its log; the kernel needs nft_queue." ;;
  key) cause="$name offers no WireGuard key, or one that another node offers too." ;;
  *) cause="$name has not applied the list of members and cut-off nodes. See 'journalctl -u bulkhead-follower' on it." ;;
  esac
  fail "$cause Nodes behind: $(cut -d' ' -f1 lagging | head -n 20 | xargs). If one is breached, set \`lost: true\` on it."
}

wait_for_followers() {
  is_routed || return 0
  : >dead
  follow_for 3
  [[ -s lagging ]] || return 0
  # Writing it again makes each node report again, as one must whose Node was made anew.
  write_list next-list.json
  note_dead_nodes
  # The engine's image may have to be pulled.
  if grep -q ' engine' lagging; then follow_for 300; else follow_for 45; fi
  [[ ! -s lagging ]] || fail_for_lagging_nodes
}
