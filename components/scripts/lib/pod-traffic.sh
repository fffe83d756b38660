#!/bin/bash
# Tries the pod network from this node's probe, which network.sh wires up like a pod.
probe=/run/bulkhead-probe/net
# From a number to an IPv4 address. It is text and no jq module, because the CLI sends this file alone.
jq_dotted='def dotted: [. / 16777216, . / 65536 % 256, . / 256 % 256, . % 256 | floor] | join(".");'

is_routed() {
  [[ $(jq .podRange /etc/bulkhead/network.json) != null ]]
}

# Usage: probe_address_of NODE_ADDRESS. Within a subnet, pod ranges lie as far apart as their nodes do.
probe_address_of() {
  jq -r --arg node "$1" "$jq_dotted"'
    def number: reduce (. / "." | .[] | tonumber) as $octet (0; . * 256 + $octet);
    def start: . / "/" | first | number;
    def size: pow(2; 32 - (. / "/" | last | tonumber));
    ($node | number) as $at
    | first((.extraSubnets[]? | select($at - (.subnet | start) | . >= 0) | select($at < (.subnet | start + size))),
      if .extraSubnets then { subnet: .nodeSubnet, podRange: .podSubnet } else { subnet: .address, podRange } end) as $from
    | ($from.podRange | start) + ($at - ($from.subnet | start)) * (.podRange | size)
    | dotted
  ' /etc/bulkhead/network.json
}

# Usage: answers ADDRESS PORT [WRAPPER...]. A refusal is an answer too.
answers() {
  local reply
  # shellcheck disable=SC2016 # The inner shell expands them.
  reply=$(LC_ALL=C "${@:3}" timeout 2 bash -c ': </dev/tcp/$0/$1' "$1" "$2" 2>&1) || [[ $reply == *refused* ]]
}

# Usage: reaches_probe_of NODE_ADDRESS. Nothing listens there, and a firewall's ICMP does not get into a probe.
reaches_probe_of() {
  answers "$(probe_address_of "$1")" 9 nsenter --net="$probe"
}

# Usage: no_pod_traffic_to NODE_NAME NODE_ADDRESS. Prints the failure with its likely cause.
no_pod_traffic_to() {
  local cause
  if [[ $(</proc/sys/net/ipv4/ip_forward) != 1 ]]; then
    cause="net.ipv4.ip_forward is off on $NODE_NAME."
  elif [[ -d /sys/class/net/bulkhead-wg ]]; then
    cause="It goes through WireGuard, so open UDP port 51820 between the nodes, and accept podSubnet in their firewalls."
  elif answers "$(probe_address_of "$2")" 9; then
    cause="The host itself gets through, so either $NODE_NAME's firewall drops forwarded packets or the network drops those"
    cause+=" from pod addresses. Accept podSubnet in both, and turn off source-address checks on the nodes' ports."
  else
    cause="Likely $1's firewall drops forwarded packets, or the network drops or cannot route pod addresses. Accept podSubnet"
    cause+=" in both, and turn off source-address checks on the nodes' ports."
  fi
  echo "Pod traffic does not cross between $NODE_NAME and $1. $cause \`bulkhead check\` looks at the hosts."
}
