#!/bin/bash
# Takes packets from a node's pod range only from the MAC that answers for that node, and follows a MAC that changes.
# shellcheck disable=SC2016 # jq expands these.
set -euo pipefail
# shellcheck source=facts.sh
source "${BASH_SOURCE%/*}/facts.sh"

link=$(node_link)
declare -A pins=()
changed=false
unmet=()
listed_at=0

neighbours() {
  ip -4 monitor neigh dev "$link" &
  ip -4 neigh show dev "$link"
  wait
}

# A pin outlasts the kernel's own entry.
learn() {
  [[ $1 =~ ^([0-9.]+)\ .*lladdr\ ([0-9a-f:]{17})\  ]] || return 0
  [[ ${pins[${BASH_REMATCH[1]}]-} != "${BASH_REMATCH[2]}" ]] || return 0
  pins[${BASH_REMATCH[1]}]=${BASH_REMATCH[2]}
  changed=true
}

write_pins() {
  local address
  for address in "${!pins[@]}"; do
    echo "$address ${pins[$address]}"
  done | with_facts -nR --arg link "$link" -f "$scripts/pins.jq" | nft -f -
  changed=false
}

list_unmet_members() {
  local address
  unmet=()
  for address in $(with_facts '[.members[].address] - [$facts[0].address] | .[]' "$list"); do
    [[ -v pins[$address] ]] || unmet+=("$address")
  done
  listed_at=$SECONDS
  touch /run/bulkhead-pins
}

# An empty line to the discard port makes the kernel ask for the MAC. One at a time, to spare its table.
meet_a_member() {
  if [[ $list -nt /run/bulkhead-pins ]] || ((${#unmet[@]} == 0 && SECONDS > listed_at + 60)); then list_unmet_members; fi
  ((${#unmet[@]})) || return 0
  echo 2>/dev/null >"/dev/udp/${unmet[0]}/9" || true
  unmet=("${unmet[@]:1}")
}

keep_pins() {
  local line
  while true; do
    if read -r -t 0.5 line; then learn "$line"; elif (($? > 128)); then meet_a_member; else return 1; fi
    if $changed && ! read -r -t 0; then write_pins; fi
  done < <(neighbours)
}

list_unmet_members
keep_pins
