# From lines "ADDRESS MAC" to rules that take a pod range only from its node's MAC.
# Ranges are grouped by sixteen, which keeps a packet's way short. A vmap would crash the nft of some kube-proxy images.
include "facts";

$facts[0] as $facts
| ([4, 32 - ($facts.nodeSubnet | prefix_of)] | min) as $bits
| [inputs / " " | { place: (first | place($facts)), mac: last } | .group = .place - .place % pow(2; $bits)]
| group_by(.group)
| [
  (.[] | "chain from-\(first.group) {", (.[] | "ip saddr \(.place | pod_ranges($facts; 0)) ether saddr != \(.mac) drop"), "}"),
  "chain sources { type filter hook prerouting priority -310;",
  "iifname != \($link | tojson) accept",
  (.[] | first.group | "ip saddr \(pod_ranges($facts; $bits)) goto from-\(.)"),
  "}"
]
| table("bulkhead-pins")
