#!/bin/bash
# Reads and writes the list that the nodes follow. Part of membership.sh.
# shellcheck disable=SC2016,SC2154 # jq expands these, and api.sh sets $status and $body.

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
