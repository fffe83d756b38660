#!/bin/bash
# The part of `prepare` that readies a node for the list.
# shellcheck source=common.sh
source ./common.sh

is_encrypted() {
  [[ $(jq .encrypted network.json) == true ]]
}

kernel_has_wireguard() {
  unshare --net ip link add trial type wireguard 2>/dev/null
}

install_wireguard() {
  local missing=()
  is_encrypted || return 0
  type -P wg >/dev/null || missing+=(wireguard-tools)
  kernel_has_wireguard || is_installed wireguard-go || missing+=(wireguard-go)
  ((${#missing[@]})) || return 0
  update_package_lists
  apt_get install "${missing[@]}"
}

# Also while encryption is off, so that a node which is down when it is turned on is a peer already.
# An X25519 key's DER ends with the 32 bytes that WireGuard takes.
make_wireguard_key() {
  if cmp -s "$state/member" "$state/wireguard.owner"; then return; fi
  openssl genpkey -algorithm X25519 -out wireguard.pem
  openssl pkey -in wireguard.pem -outform DER | tail -c 32 | base64 >wireguard.key
  openssl pkey -in wireguard.pem -pubout -outform DER | tail -c 32 | base64 >wireguard.pub
  put wireguard.key "$state/wireguard.key"
  put wireguard.pub "$state/wireguard.pub"
  put "$state/member" "$state/wireguard.owner"
}

# A new node of an encrypted cluster sends nothing in the clear. A running one switches when the others do.
seed_list() {
  local encrypted=false
  if [[ -f $state/joined && -f $state/network-list.json ]]; then return; fi
  if is_encrypted && [[ ! -f $state/joined ]]; then encrypted=true; fi
  put_lines "$state/network-list.json" "{\"networkPolicy\":false,\"encrypted\":$encrypted,\"members\":[],\"cutOff\":[]}"
}

install_follower_units() {
  local unit
  for unit in bulkhead-{follower,pins}.service; do
    put_public "/etc/systemd/system/$unit" "$(<"$unit")"
    [[ $(systemctl show -P NeedDaemonReload "$unit") == no ]] || systemctl daemon-reload
  done
}

prepare_containment() {
  [[ $ROUTED == true ]] || return 0
  install_wireguard
  make_wireguard_key
  seed_list
  install_follower_units
}
