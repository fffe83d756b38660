#!/bin/bash
# Usage: network.sh up|down. Runs at every boot.
set -euo pipefail

facts=/etc/bulkhead/network.json
# A protocol number of our own lets `down` find our routes.
protocol=213

# A route to every node that there can ever be, so a new node needs no step on the old ones.
routes() {
  jq -r --arg protocol "$protocol" '
    def dotted: [. / 16777216, . / 65536 % 256, . / 256 % 256, . % 256 | floor] | join(".");
    .address as $self | .routes // empty | range(1; .count - 1) as $place
    | (.nodes + $place | dotted) as $node | select($node != $self)
    | "route replace \(.pods + $place * pow(2; 32 - .mask) | dotted)/\(.mask) via \($node) proto \($protocol)"
  ' "$facts"
}

cni_config() {
  local link
  link=$(ip -o -4 address show to "$(jq -r .address "$facts")" | awk '{ print $2; exit }')
  jq --argjson mtu "$(ip -j link show "$link" | jq '.[0].mtu')" '{
    cniVersion: "1.0.0",
    name: "bulkhead",
    plugins: [
      { type: "ptp", mtu: $mtu, ipam: { type: "host-local", subnet: .podRange, routes: [{ dst: "0.0.0.0/0" }] } },
      { type: "portmap", capabilities: { portMappings: true } }
    ]
  }' "$facts"
}

if [[ $1 == down ]]; then
  ip route flush proto "$protocol"
  for table in "ip bulkhead" "ip kube-proxy" "ip6 kube-proxy"; do nft "delete table $table" 2>/dev/null || true; done
  rm -f /etc/cni/net.d/10-bulkhead.conflist
  exit
fi

nft -f /etc/bulkhead/firewall.nft
echo 1 >/proc/sys/net/ipv4/ip_forward
[[ $(jq .routes "$facts") != null ]] || ip route flush proto "$protocol"
routes | ip -batch -
[[ $(jq .podRange "$facts") != null ]] || exit 0
# Renamed into place: a moment without it would make the node NotReady.
cni_config | install -D -m 600 /dev/stdin /etc/cni/net.d/bulkhead.new
mv /etc/cni/net.d/{bulkhead.new,10-bulkhead.conflist}
