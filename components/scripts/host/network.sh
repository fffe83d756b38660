#!/bin/bash
# Usage: network.sh up|down. Runs at every boot.
set -euo pipefail
# shellcheck source=../lib/pod-traffic.sh
source "${BASH_SOURCE%/*}/pod-traffic.sh"
# shellcheck source=enforce.sh
source "${BASH_SOURCE%/*}/enforce.sh"

# A protocol number of our own lets `down` find our routes.
protocol=213

# A route to every node that there can ever be, so a new node needs no step on the old ones.
routes() {
  jq -r --arg protocol "$protocol" "$jq_dotted"'
    .address as $self | .routes // empty | range(1; .count - 1) as $place
    | (.nodes + $place | dotted) as $node | select($node != $self)
    | "route replace \(.pods + $place * pow(2; 32 - .mask) | dotted)/\(.mask) via \($node) proto \($protocol)"
  ' "$facts"
}

cni_config() {
  local mtu
  mtu=$(link_mtu)
  [[ $(fact encrypted) != true ]] || mtu=$((mtu - tunnel_overhead))
  jq --argjson mtu "$mtu" '{
    cniVersion: "1.0.0",
    name: "bulkhead",
    plugins: [
      { type: "ptp", mtu: $mtu, ipam: { type: "host-local", subnet: .podRange, routes: [{ dst: "0.0.0.0/0" }] } },
      { type: "portmap", capabilities: { portMappings: true } }
    ]
  }' "$facts"
}

remove_probe() {
  ip link delete vethprobe 2>/dev/null || true
  umount "$probe" 2>/dev/null || true
  rm -rf "${probe%/*}"
}

# `ip netns` is avoided: it would mount over the folder that holds the pods' namespaces.
create_probe() {
  remove_probe
  install -D -m 600 /dev/null "$probe"
  unshare --net="$probe" true
  ip link add vethprobe address 02:62:68:00:00:01 type veth peer name eth0 netns "$probe"
}

# An empty network namespace, wired as the ptp plugin wires a pod, at the one address of the range that no pod gets.
add_probe() {
  local address gateway
  address=$(jq -r '.podRange / "/" | first' "$facts")
  gateway=${address%.*}.$((${address##*.} + 1))
  ip link show vethprobe >/dev/null 2>&1 || create_probe
  printf '%s\n' "link set vethprobe up" "address replace $gateway/32 dev vethprobe" "route replace $address dev vethprobe" |
    ip -batch -
  printf '%s\n' "link set lo up" "link set eth0 up" "address replace $address/32 dev eth0" \
    "route replace default via $gateway dev eth0 onlink" | nsenter --net="$probe" ip -batch -
  # A firewall's "port unreachable" would pass for the reset with which another probe answers.
  nsenter --net="$probe" nft 'flush ruleset; add table ip probe
    add chain ip probe input { type filter hook input priority 0; }; add rule ip probe input ip protocol icmp drop'
}

remove_routes() {
  ip route flush proto "$protocol"
}

install_routes() {
  [[ $(jq .routes "$facts") != null ]] || remove_routes
  routes | ip -batch -
}

# Renamed into place: a moment without it would make the node NotReady.
install_cni_config() {
  cni_config | install -D -m 600 /dev/stdin /etc/cni/net.d/bulkhead.new
  mv /etc/cni/net.d/{bulkhead.new,10-bulkhead.conflist}
}

remove_firewall() {
  local table
  for table in "ip bulkhead" "ip bulkhead-pins" "ip kube-proxy" "ip6 kube-proxy"; do
    nft "delete table $table" 2>/dev/null || true
  done
}

stop_followers() {
  systemctl stop bulkhead-follower bulkhead-pins 2>/dev/null || true
}

# Pins need nodes that hand each other their pods' packets directly, over Ethernet.
start_followers() {
  systemctl start --no-block bulkhead-follower
  if [[ $(fact 'antiSpoofing and .routes != null') == true && $(<"/sys/class/net/$(node_link)/type") == 1 ]]; then
    systemctl start --no-block bulkhead-pins
  else
    delete_table ip bulkhead-pins
  fi
}

up() {
  nft -f /etc/bulkhead/firewall.nft
  echo 1 >/proc/sys/net/ipv4/ip_forward
  install_routes
  is_routed || return 0
  add_probe
  stop_followers
  enforce "$list"
  start_followers
  install_cni_config
}

down() {
  stop_followers
  stop_enforcing
  remove_probe
  remove_routes
  remove_firewall
  rm -f /etc/cni/net.d/10-bulkhead.conflist
}

if [[ $1 == down ]]; then
  down
else
  up
fi
