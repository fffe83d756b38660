#!/bin/bash
# Puts the list into force on this node.
# shellcheck source=tunnel.sh
source "${BASH_SOURCE%/*}/tunnel.sh"

# Set while the NetworkPolicy engine is Bulkhead's, so that the rules of a user's own are left alone.
engine_mark=/etc/bulkhead/policy-engine
engine_table=(inet kube-network-policies)

ssh_ports() {
  {
    echo port 22
    sshd -T 2>/dev/null || true
    systemctl show -P Listen ssh.socket
  } | sed -nE 's/^(port |listenaddress .*:|[0-9[].*:)([0-9]+)( \(Stream\))?$/\2/p' | sort -u | paste -sd,
}

# Usage: enforce LIST_FILE
enforce() {
  with_facts --arg ssh "$(ssh_ports)" -f "$scripts/cut-off.jq" "$1" | nft -f -
  if [[ $(jq .encrypted "$1") == true ]]; then install_tunnel "$1"; else remove_tunnel; fi
  [[ $(jq .networkPolicy "$1") != true ]] || touch "$engine_mark"
}

# The engine leaves its rules behind, so that a restart opens nothing.
remove_engine_rules() {
  [[ -f $engine_mark ]] || return 0
  delete_table "${engine_table[@]}"
  rm "$engine_mark"
}

stop_enforcing() {
  delete_table ip bulkhead-cut-off
  remove_tunnel
  remove_engine_rules
}
