#!/bin/bash
# The kernel, the disks and the packages.

survey_kernel() {
  if [[ $KUBE_PROXY_MODE == nftables ]] && is_older "$(uname -r)" 5.13; then
    join_obstacle Kernel "kube-proxy's nftables mode needs Linux 5.13, and this is $(uname -r). Upgrade it, or set kubeProxy.mode: iptables."
  fi
  if [[ ! -f /sys/fs/cgroup/cgroup.controllers ]]; then
    [[ $NEEDS_CGROUP_V2 != true ]] ||
      obstacle CgroupV1 "Kubelet $KUBERNETES_VERSION does not start on cgroup v1. Boot with systemd.unified_cgroup_hierarchy=1, or set kubelet.failCgroupV1: false."
  elif ! grep -qw memory /sys/fs/cgroup/cgroup.controllers; then
    join_obstacle MemoryCgroup "The memory cgroup is off. Boot with cgroup_enable=memory."
  fi
  if [[ $SWAP == off ]] && (($(wc -l </proc/swaps) > 1)); then
    warning Swap "Swap is on, and will be turned off at every start of the kubelet. kubelet.failSwapOn: false leaves it on."
  fi
}

# Usage: existing_parent PATH
existing_parent() {
  if [[ -e $1 ]]; then echo "$1"; else existing_parent "$(dirname "$1")"; fi
}

# NumCPU and Mem are kubeadm's names and limits.
survey_resources() {
  local folder
  if [[ $ROLE == control-plane ]]; then
    (($(nproc) >= 2)) || join_obstacle NumCPU "A control plane needs two processors. Give it more."
    (($(awk '$1 == "MemTotal:" { print $2 }' /proc/meminfo) >= 1700 * 1024)) || join_obstacle Mem "A control plane needs 1,700 MB of memory. Give it more."
  fi
  folder=$(existing_parent /var/lib/containerd)
  (($(df -BM --output=avail "$folder" | tr -dc 0-9) >= 1024)) || join_obstacle DiskSpace "$folder has less than 1 GB free. Make room."
  folder=$(existing_parent /opt/cni/bin)
  if findmnt -no OPTIONS -T "$folder" | grep -qw noexec; then
    join_obstacle NoExec "$folder is mounted noexec, and the CNI plugins run from there. Mount it with exec."
  fi
}

# The tls provider cannot backdate a certificate.
survey_clock() {
  ((EPOCHSECONDS + 120 >= NOT_BEFORE)) ||
    obstacle Clock "This host's clock is at least $((NOT_BEFORE - EPOCHSECONDS)) s behind the machine that runs Pulumi. Set the time on both."
}

survey_packages() {
  local unit files
  for unit in containerd kubelet; do
    [[ $(systemctl is-enabled "$unit" 2>/dev/null) != masked* ]] || obstacle Masked "$unit is masked. Run \`systemctl unmask $unit\`."
  done
  if has_version kubeadm && has_version kubelet && has_version kubectl; then return; fi
  [[ -z $OS_MIRROR ]] || return
  # apt stops altogether when two entries give one repository different keys.
  files=$(grep -lsFf <(echo "$PACKAGE_REPOSITORY/v${KUBERNETES_VERSION%.*}/deb") /etc/apt/sources.list{,.d/*.{list,sources}} |
    grep -v bulkhead-kubernetes)
  [[ -z $files ]] || obstacle AptSource "$files names Kubernetes' repository, which Bulkhead adds with a pinned key. Remove that entry."
}
