#!/bin/bash
# Plugs the guest in the current folder into the bridge, and becomes its QEMU, which lasts until the guest powers off.
# Its stdin holds the lock that says the guest is on.
set -euo pipefail
cgroup=$1 bridge=$2 port=$3
shift 3
echo $$ >supervisor.pid

# Inside the caller's cgroup, under a name by which the guest is found even if its folder is deleted.
join_cgroup() {
  local parent
  if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
    parent=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)
  else
    parent=/sys/fs/cgroup/pids$(sed -n 's/^[0-9]*:pids://p' /proc/self/cgroup)
  fi
  mkdir "$parent/$cgroup"
  echo $$ >"$parent/$cgroup/cgroup.procs"
}

join_cgroup
ip tuntap add "$port" mode tap
ip link set "$port" master "$bridge" up
# QEMU reads the console's keyboard from stdin, so the lock moves aside.
exec "$@" 3<&0 </dev/null
