#!/bin/bash
# A host's first process: hides the shared kernel's settings, then becomes systemd.
set -euo pipefail

# Lays a file of this host's own, read from stdin, over one of the kernel's.
shadow() {
  local copy=/run/lab/${1//\//_}
  cat >"$copy"
  [[ ! -e $1 ]] || mount --bind "$copy" "$1"
}

# Adds the remaining arguments, as lines, to a systemd unit.
drop_in() {
  mkdir -p "/run/systemd/system/$1.d"
  printf '%s\n' "${@:2}" >"/run/systemd/system/$1.d/lab.conf"
}

mkdir /run/lab

# Only the network's sysctls belong to this host.
mount --bind /proc/sys/net /proc/sys/net
mount --rbind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys

# The kubelet does not start unless it can write these.
for setting in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,keys/root_maxkeys,keys/root_maxbytes}; do
  shadow "/proc/sys/$setting" <<<"$(<"/proc/sys/$setting")"
done

shadow /proc/sys/kernel/random/boot_id </proc/sys/kernel/random/uuid
shadow /proc/swaps <<<'Filename Type Size Used Priority'
shadow /proc/sysrq-trigger </dev/null
ln -s null /dev/kmsg
# For wireguard-go, where the kernel has no WireGuard.
mkdir /dev/net
mknod /dev/net/tun c 10 200

# A pod that ignores SIGTERM would hold up a reboot for 90 seconds, and one that systemd lost track of for 90 more.
drop_in cri-containerd-.scope '[Scope]' 'TimeoutStopSec=2'
for unit in systemd-{reboot,poweroff}.service; do
  drop_in "$unit" '[Service]' 'Type=oneshot' "ExecStart=-/bin/bash -c 'kill -KILL -1'"
done

arguments=()
if [[ ! -e /sys/fs/cgroup/cgroup.controllers ]]; then
  # systemd would attach every controller that the machine has left unused.
  shadow /proc/cgroups <<<"$(awk '$2 != 0' /proc/cgroups)"
  arguments=(systemd.unified_cgroup_hierarchy=0 SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1)
fi

mount --make-rshared /
exec /usr/lib/systemd/systemd "${arguments[@]}"
