#!/bin/bash
# shellcheck disable=SC2154 # common.sh sets $state.

number_of() {
  local a b c d
  IFS=./ read -r a b c d _ <<<"$1"
  echo $((10#$a << 24 | 10#$b << 16 | 10#$c << 8 | 10#$d))
}

# Usage: covers RANGE RANGE
covers() {
  local shift=$((32 - ${1#*/}))
  ((${1#*/} <= ${2#*/} && $(number_of "$1") >> shift == $(number_of "$2") >> shift))
}

# Prints "RANGE DEVICE link|gateway" for the main table, whose addresses the kernel gives in hexadecimal, backwards.
routes() {
  awk 'function byte(hex, at) { return index(digits, substr(hex, at, 1)) * 16 + index(digits, substr(hex, at + 1, 1)) }
    BEGIN { digits = "123456789ABCDEF" }
    NR > 1 {
      prefix = 0
      for (at = 1; at < 8; at += 2) for (bits = byte($8, at); bits > 0; bits = bits * 2 % 256) prefix++
      printf "%d.%d.%d.%d/%d %s %s\n", byte($2, 7), byte($2, 5), byte($2, 3), byte($2, 1), prefix, $1, $3 == "00000000" ? "link" : "gateway"
    }' /proc/net/route
}

# Usage: routes_covering RANGE. Passes over the routes to pod ranges, of which a node may have thousands.
routes_covering() {
  local range rest
  routes | awk -F '[/ ]' -v longest="${1#*/}" '$2 <= longest + 0' | grep -vE "/2[2-8] .* gateway" |
    while read -r range rest; do covers "$range" "$1" && echo "$range $rest"; done
}

has_address() {
  grep -B1 '/32 host LOCAL' /proc/net/fib_trie | grep -qwF -- "$1"
}

survey_address() {
  has_address "$NODE_ADDRESS" ||
    hard_obstacle Address "No interface has the address $NODE_ADDRESS. Set address to the host's own, and sshAddress to where SSH reaches it."
}

survey_routes() {
  [[ $(routes_covering "$SERVICE_SUBNET") ]] ||
    obstacle DefaultRoute "No route covers the Service range $SERVICE_SUBNET. Give this host a default route."
  # A node of an extra subnet has the tunnel alone.
  [[ $LINK_SUBNET ]] && covers "$LINK_SUBNET" "$NODE_ADDRESS/32" || return
  [[ $(routes_covering "$LINK_SUBNET") == *" link"* ]] ||
    hard_obstacle NodeSubnet "nodeSubnet $LINK_SUBNET is not on this host's link. Correct it, or route pods yourself with podNetwork.hostRoutes: false."
}

routes_in_cluster_ranges() {
  local range device subnet
  routes | while read -r range device _; do
    # Where Bulkhead does not route pods, routes to them are somebody else's job.
    for subnet in ${LINK_SUBNET:+"$POD_SUBNET"} "$SERVICE_SUBNET"; do
      covers "$subnet" "$range" && echo "$range on $device"
    done
  done
}

survey_route_overlap() {
  local route
  # Once it is prepared, such routes are the cluster's own.
  [[ -f $state/network.json ]] && return
  route=$(routes_in_cluster_ranges | head -n 1)
  [[ -z $route ]] ||
    join_obstacle RouteOverlap "The route to $route lies in podSubnet or serviceSubnet. Remove it, or choose other ranges."
}

survey_forwarding() {
  local file pattern='^\s*-?net.ipv4.(ip_forward|conf.(all|default).forwarding)\s*=\s*0'
  grep -lsE "$pattern" /etc/{,ufw/}sysctl.conf /{etc,run}/sysctl.d/*.conf | while read -r file; do
    if [[ $file == /etc/sysctl.d/*-gce*.conf ]]; then
      warning IpForward "Google's image turns IP forwarding off in $file. Pods need it, so Bulkhead's own file outranks that."
    else
      join_obstacle IpForward "$file turns IP forwarding off, and pods need it. Remove that line."
    fi
  done
}

# The file that the kubelet hands to CoreDNS, chosen as kubeadm chooses it.
pod_resolver_file() {
  if [[ $RESOLV_CONF != auto ]]; then
    echo "$RESOLV_CONF"
  elif systemctl -q is-active systemd-resolved; then
    echo /run/systemd/resolve/resolv.conf
  else
    echo /etc/resolv.conf
  fi
}

survey_resolver() {
  local file servers remedy="Set kubelet.resolvConf to a file, on every node, that lists servers which pods can reach."
  file=$(pod_resolver_file)
  [[ $file ]] || return
  servers=$(awk '$1 == "nameserver" { print $2 }' "$file" 2>/dev/null)
  if [[ ! -f $file ]]; then
    join_obstacle Resolver "There is no $file, so the kubelet can start no pod. $remedy"
  elif grep -qE '^(127\.|::1|0\.0\.0\.0)' <<<"$servers"; then
    join_obstacle Resolver "$file names a loopback server, which in a pod is the pod itself. $remedy"
  elif [[ -z $servers && $DNS_FORWARDS == true ]]; then
    join_obstacle Resolver "$file names no server, and CoreDNS does not start without one. $remedy Or give a dns.corefile without forward."
  fi
}

# containerd takes the first file by name.
survey_cni() {
  local file own=/etc/cni/net.d/10-bulkhead.conflist
  [[ $ROUTED == true ]] || return
  for file in /etc/cni/net.d/*.{conf,conflist,json}; do
    if [[ -f $file && $file < $own ]]; then
      join_obstacle Cni "Another pod network is configured in $file. Remove that, or set podNetwork.type: none."
    elif [[ -f $file && $file > $own ]]; then
      warning Cni "Pods will not use the network in $file, as Bulkhead's comes first. To use yours, set podNetwork.type: none."
    fi
  done
}
