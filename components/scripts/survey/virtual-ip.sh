#!/bin/bash
# shellcheck disable=SC2154 # common.sh sets $state.

kept_address() {
  cut -d' ' -f1 "$state/virtual-ip" 2>/dev/null
}

# Usage: mac_of ADDRESS. An empty line to the discard port makes the kernel ask the link.
mac_of() {
  echo 2>/dev/null >"/dev/udp/$1/9"
  sleep 1
  awk -v address="$1" '$1 == address && $3 != "0x0" { print $4 }' /proc/net/arp
}

has_api_port() {
  timeout 2 bash -c ": </dev/tcp/$1/6443" 2>/dev/null
}

# A control plane holds it only while its API answers. `prepare` also knows the control planes, and `check` does not.
is_taken() {
  local mac peer
  has_address "$VIRTUAL_IP" && return
  # The kernel believes an answer for most of a minute, also from a machine that has just given the address up.
  ip neighbour flush to "$VIRTUAL_IP" 2>/dev/null
  mac=$(mac_of "$VIRTUAL_IP")
  [[ $mac ]] || return
  has_api_port "$VIRTUAL_IP" || return 0
  for peer in ${CONTROL_PLANES-}; do
    # The holder may be one that is leaving, of which a newcomer is not told.
    if [[ $(mac_of "$peer") == "$mac" ]] || { ! has_joined && has_api_port "$peer"; }; then return 1; fi
  done
  [[ ${CONTROL_PLANES-} ]]
}

# The preview refuses this too, but it can be skipped, and it resolves no names.
survey_address_in_use() {
  local kept
  kept=$(kept_address)
  [[ $kept && $kept != "${VIRTUAL_IP-}${HANDED_OVER-}" && -f $state/joined ]] || return
  getent ahostsv4 "$(grep -soP 'https://\K[^:]+' /etc/kubernetes/kubelet.conf)" | grep -qwF "$kept" &&
    hard_obstacle VirtualIp "The nodes reach the API at $kept. Put virtualIp back, or set virtualIp.handedOver: true."
}

survey_virtual_ip() {
  survey_address_in_use
  [[ ${VIRTUAL_IP-} && $ROLE == control-plane ]] || return
  grep -rqsE "^[^#!]*virtual_router_id\s+$ROUTER_ID\b" /etc/keepalived &&
    obstacle RouterId "A keepalived of yours has the id $ROUTER_ID. Choose another with virtualIp.routerId."
  [[ $(kept_address) != "$VIRTUAL_IP" ]] || return
  if ! routes_covering "$VIRTUAL_IP/32" | grep ' link$' | grep -qxFf <(routes_covering "$NODE_ADDRESS/32"); then
    hard_obstacle VirtualIp "$VIRTUAL_IP is not on the link of $NODE_ADDRESS. Choose an address that is."
  elif grep -qsF "\"$VIRTUAL_IP\"" "$state/network-list.json"; then
    hard_obstacle VirtualIp "$VIRTUAL_IP was a node's, whose certificate would pass for the API's. Choose another address."
  # Twice, since on a host that lacks `ip` the kernel takes eight seconds to give up an old MAC.
  elif is_taken && sleep 9 && is_taken; then
    obstacle AddressTaken "A machine has $VIRTUAL_IP already. Free it, or choose another address."
  fi
}
