#!/bin/bash
# The running containerd. runtime.sh writes its settings.
# shellcheck source=common.sh
source "${BASH_SOURCE%/*}/common.sh"

containerd_files=("$state"/{containerd-revision,proxy.env})

containerd_is_stale() {
  stale containerd "${containerd_files[@]}"
}

restart_containerd() {
  systemctl restart containerd || fail "containerd does not start. See 'journalctl -u containerd'."
  [[ $(containerd config dump) == *"SystemdCgroup = true"* ]] ||
    fail "containerd does not take the systemd cgroup driver from /etc/containerd/config.toml. Install containerd 1.7 or 2."
  record containerd "${containerd_files[@]}"
}

converge_containerd() {
  if containerd_is_stale || ! systemctl -q is-active containerd; then restart_containerd; fi
}

# Usage: pull_images KUBEADM_CONFIG
pull_images() {
  local missing
  missing=$(comm -23 <(kubeadm config images list --config "$1" | sort) <(ctr -n k8s.io images ls -q | sort) | xargs)
  [[ -z $missing ]] || quietly kubeadm config images pull --config "$1" ||
    fail "Cannot pull $missing. Check the versions, imageRepository, registryMirrors and httpProxy."
}
