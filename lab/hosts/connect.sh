#!/bin/bash
# Plugs a host into the bridge. runc calls it at every boot, with the container's state on stdin.
set -euo pipefail
bridge=$1 port=$2 mac=$3 address=$4 gateway=$5

[[ $(cat) =~ \"pid\":\ *([0-9]+) ]]
pid=${BASH_REMATCH[1]}

# The kernel may not yet have cleared away the last boot's network.
ip link delete "$port" 2>/dev/null || true
ip link add "$port" master "$bridge" up type veth peer name eth0 address "$mac" netns "$pid"

nsenter --target "$pid" --net ip -batch - <<END
link set lo up
address add $address dev eth0
link set eth0 up
route add default via $gateway
END
