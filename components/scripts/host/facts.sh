#!/bin/bash
# What the scripts that keep a node's network share.
facts=/etc/bulkhead/network.json
# The last copy of what `settle` publishes. It is in force from boot, before any API server answers.
# shellcheck disable=SC2034 # Those scripts use it.
list=/etc/bulkhead/network-list.json
scripts=${BASH_SOURCE%/*}

fact() {
  jq -r ".$1" "$facts"
}

# Usage: with_facts JQ_ARGUMENT...
with_facts() {
  jq -r -L "$scripts" --slurpfile facts "$facts" "$@"
}

node_link() {
  ip -o -4 address show to "$(fact address)" | awk '$2 != "bulkhead-wg" && !found++ { print $2 }'
}

link_mtu() {
  ip -j link show "$(node_link)" | jq '.[0].mtu'
}

# Usage: delete_table FAMILY NAME
delete_table() {
  nft "add table $1 $2; delete table $1 $2"
}
