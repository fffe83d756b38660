#!/bin/bash
# Carries all that pods send to other nodes, and nodes to other nodes' pods, through WireGuard.
# shellcheck disable=SC2016 # jq expands these.
# shellcheck source=facts.sh
source "${BASH_SOURCE%/*}/facts.sh"

tunnel=bulkhead-wg
tunnel_key=/etc/bulkhead/wireguard.key
tunnel_port=51820
# The headers of IPv4, UDP and WireGuard.
tunnel_overhead=60
# Tables of their own leave the plain routes in place, for the day that encryption is turned off.
pods_table=213
nodes_table=214
tunnel_rule_priority=213

create_tunnel() {
  local tries
  if [[ -d /sys/class/net/$tunnel ]] || ip link add "$tunnel" type wireguard 2>/dev/null; then return; fi
  systemd-run -q --collect --unit bulkhead-wireguard-go "$(type -P wireguard-go wireguard | head -n 1)" -f "$tunnel"
  for ((tries = 0; tries < 100; tries++)); do
    if wg show "$tunnel" >/dev/null 2>&1; then return; fi
    sleep 0.1
  done
  return 1
}

# WireGuard takes from a peer only what comes from its own address or pod range.
tunnel_config() {
  printf '%s\n' '[Interface]' "PrivateKey = $(<"$tunnel_key")" "ListenPort = $tunnel_port"
  with_facts --arg port "$tunnel_port" 'include "facts"; .members[] | select(.key and .address != $facts[0].address)
    | "[Peer]", "PublicKey = \(.key)", "Endpoint = \(.address):\($port)",
      "AllowedIPs = \(.address)/32, \(.address | pod_range($facts[0]))"' "$1"
}

# The tunnel has the node's own address, so a pod sees the same sender with it as without.
tunnel_routes() {
  local present
  present=$(ip -j route show table "$nodes_table" 2>/dev/null) || present='[]'
  with_facts --arg dev "$tunnel" --arg pods "$pods_table" --arg nodes "$nodes_table" --argjson present "$present" '
    $facts[0] as { $address, $podRange, $podSubnet } | ([.members[] | select(.key).address] - [$address]) as $peers
    | "address replace \($address)/32 dev \($dev)",
      "route replace throw \($podRange) table \($pods)",
      "route replace \($podSubnet) dev \($dev) src \($address) table \($pods)",
      ($peers[] | "route replace \(.) dev \($dev) table \($nodes)"),
      ([$present[].dst] - $peers | .[] | "route delete \(.) table \($nodes)")' "$1"
}

# Usage: add_routing_rule TABLE SELECTOR... networkd removes rules that it did not make, unless they are the kernel's.
add_routing_rule() {
  [[ $(ip rule show table "$1") ]] || ip rule add "${@:2}" table "$1" priority "$tunnel_rule_priority" protocol kernel
}

# Without these, anyone on the link could still send to pods, and a lost route would send pod traffic in the clear.
tunnel_firewall() {
  with_facts -n --arg dev "$tunnel" 'include "facts"; $facts[0] as { $podSubnet, $serviceSubnet } | [
    "chain arriving { type filter hook prerouting priority -310;",
    (("lo", $dev, "veth*") | "iifname \(tojson) accept"),
    "ip saddr \($podSubnet) drop", "ip daddr \($podSubnet) drop", "ip daddr \($serviceSubnet) drop", "}",
    "chain leaving { type filter hook postrouting priority 120;",
    (("lo", $dev, "veth*") | "oifname \(tojson) accept"),
    "ip daddr \($podSubnet) drop", "}",
    "chain strangers { type nat hook postrouting priority 110;",
    ($facts[0] | .nodeSubnet, .extraSubnets[]?.subnet
      | "ip saddr \($podSubnet) ip daddr \(.) oifname != \($dev | tojson) masquerade"), "}",
    "chain older-pods { type filter hook forward priority -150;",
    "oifname \($dev | tojson) tcp flags & (syn | rst) == syn tcp option maxseg size set rt mtu", "}"
  ] | table("bulkhead-tunnel")'
}

# Usage: install_tunnel LIST_FILE
install_tunnel() {
  tunnel_firewall | nft -f -
  create_tunnel
  tunnel_config "$1" | wg syncconf "$tunnel" /dev/stdin
  # A node's answer comes through the tunnel even where the question went round it.
  echo 2 >"/proc/sys/net/ipv4/conf/$tunnel/rp_filter"
  ip link set "$tunnel" mtu "$(($(link_mtu) - tunnel_overhead))" up
  tunnel_routes "$1" | ip -batch -
  add_routing_rule "$pods_table" to "$(fact podSubnet)"
  add_routing_rule "$nodes_table" from "$(fact podRange)"
}

remove_tunnel() {
  local table
  for table in "$pods_table" "$nodes_table"; do
    if ip rule delete table "$table" priority "$tunnel_rule_priority" 2>/dev/null; then ip route flush table "$table"; fi
  done
  if systemctl -q is-active bulkhead-wireguard-go; then systemctl stop bulkhead-wireguard-go; fi
  [[ ! -d /sys/class/net/$tunnel ]] || ip link delete "$tunnel"
  delete_table ip bulkhead-tunnel
}
