#!/bin/bash
# Needs no more than a node's own credential. `kubectl drain` would want to read DaemonSets.
# shellcheck source=common.sh
source /usr/local/lib/bulkhead/common.sh
# shellcheck source=api.sh
source /usr/local/lib/bulkhead/api.sh

# Usage: pods_on NODE [JQ_CONDITION]. Prints namespace and name.
pods_on() {
  api GET "/api/v1/pods?fieldSelector=spec.nodeName=$1" |
    jq -r ".items[] | select(${2:-true}) | .metadata | \"\(.namespace) \(.name)\""
}

evictable_pods() {
  pods_on "$1" '(.status.phase | IN("Succeeded", "Failed") | not)
    and (any(.metadata.ownerReferences[]?; .kind | IN("DaemonSet", "Node")) | not)'
}

has_run_for_a_minute() {
  local name
  # A new kubelet restarts the static pods some seconds after it reports Ready. Linux cuts names at 15 letters.
  for name in kubelet etcd kube-apiserver kube-controller; do
    pgrep --exact --older 60 "$name" || return
  done
}

# After a control plane restarts, the controllers wait for their lease and kube-proxy backs off for up to a minute.
# A drain in that time would leave Services pointing at pods that are gone.
wait_until_steady() {
  [[ $ROLE == control-plane ]] || return 0
  within 240 has_run_for_a_minute || fail "The control plane keeps restarting. See /var/log/pods on it."
}

is_cordoned() {
  [[ $(api GET "/api/v1/nodes/$1" | jq .spec.unschedulable) == true ]]
}

# The annotation tells our cordon from an operator's, which is never lifted.
cordon() {
  is_cordoned "$1" ||
    api PATCH "/api/v1/nodes/$1" '{"metadata":{"annotations":{"bulkhead/cordoned":"true"}},"spec":{"unschedulable":true}}'
}

uncordon() {
  local node
  node=$(api GET "/api/v1/nodes/$1") || return
  [[ $node != *'"bulkhead/cordoned"'* ]] ||
    api PATCH "/api/v1/nodes/$1" '{"metadata":{"annotations":{"bulkhead/cordoned":null}},"spec":{"unschedulable":null}}'
}

# Usage: readiness_of NODE. Prints True, False, Unknown for a node that has gone silent, or nothing.
readiness_of() {
  api GET "/api/v1/nodes/$1" 2>/dev/null | jq -r '.status.conditions[]? | select(.type == "Ready").status' || true
}

# Usage: evict NAMESPACE POD
evict() {
  api POST "/api/v1/namespaces/$1/pods/$2/eviction" \
    "{\"apiVersion\":\"policy/v1\",\"kind\":\"Eviction\",\"metadata\":{\"name\":\"$2\"}}" 2>/dev/null
}

# Reads lines of namespace and name. Leaves the last refusal in the caller's $blocker.
evict_pods() {
  local namespace pod reply
  while read -r namespace pod && [[ $pod ]]; do
    reply=$(evict "$namespace" "$pod") ||
      blocker="Pod $namespace/$pod: $(jq -r '.details.causes[0].message // .message' <<<"$reply")."
  done
}

is_unreachable() {
  [[ $1 != "$NODE_NAME" && $(readiness_of "$1") == Unknown ]]
}

drain() {
  local deadline pods blocker="Its pods did not stop."
  within 60 cordon "$1"
  if ! pods=$(evictable_pods "$1") || [[ $pods ]]; then
    wait_until_steady
  fi
  deadline=$((SECONDS + DRAIN_TIMEOUT))
  until pods=$(evictable_pods "$1") && [[ -z $pods ]]; do
    # A node that has died will never confirm that its pods are gone.
    if is_unreachable "$1"; then return; fi
    if ((SECONDS >= deadline)); then
      within 30 uncordon "$1"
      fail "The drain of $1 stopped after $DRAIN_TIMEOUT s, and it is uncordoned. $blocker Make room, or raise drainTimeoutSeconds."
    fi
    evict_pods <<<"$pods"
    sleep 1
  done
}
