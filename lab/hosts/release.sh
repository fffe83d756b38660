#!/bin/bash
# Kills every process in the cgroups whose name matches CGROUP, then removes them and the links that match PORT.
set -euo pipefail
cgroup=$1 port=$2

mapfile -t roots < <(find /sys/fs/cgroup -type d -name 'bulkhead-*' -prune -name "$cgroup" -print 2>/dev/null)

# Each step races with processes that are exiting, so only the outcome is checked.
for root in "${roots[@]}"; do
  while [[ -d $root ]]; do
    if ((SECONDS > 120)); then
      echo "Processes in $root do not die." >&2
      exit 1
    fi
    # 0 stands for a process of another namespace, and to kill it would mean this script's own group.
    mapfile -t pids < <(find "$root" -name cgroup.procs -exec grep -hvx 0 {} + 2>/dev/null)
    kill -KILL "${pids[@]}" 2>/dev/null || true
    find "$root" -depth -type d -delete 2>/dev/null || sleep 0.05
  done
done

while read -r link _; do
  link=${link%@*}
  # shellcheck disable=SC2053 # PORT is a pattern
  [[ $link != $port ]] || ip link delete "$link" 2>/dev/null || ! ip link show "$link"
done < <(ip -brief link)
