#!/bin/bash
# shellcheck source=common.sh
source ./common.sh

claim_host() {
  command -v apt-get >/dev/null || fail "This host has no apt. Use Debian 13 or Ubuntu 24.04."
  if ! is_ours && [[ -f $state/joined || -f $state/joining || -f /etc/kubernetes/kubelet.conf ]]; then
    fail "This host belongs to another cluster or node, and is left as it is. Remove it from there first."
  fi
  mkdir -p "$state"
  echo "$CLUSTER_ID $NODE_NAME $INCARNATION" >"$state/member"
}

check_version_step() {
  has_joined || return 0
  local running
  running=$(kubelet --version | sed 's/.* v//; s/[-+].*//')
  # A control plane is upgraded before its kubelet.
  [[ ! -f $state/kubeadm.yaml ]] || running=$(grep -oP '"kubernetesVersion":"v\K[^"]+' "$state/kubeadm.yaml")
  if dpkg --compare-versions "$KUBERNETES_VERSION" lt "$running" ||
    (($(cut -d. -f2 <<<"$KUBERNETES_VERSION") > $(cut -d. -f2 <<<"$running") + 1)); then
    fail "This node runs $running and cannot go to $KUBERNETES_VERSION. Go up, one minor version at a time."
  fi
}

check_network() {
  [[ $(ip -o -4 address show to "$NODE_ADDRESS") ]] ||
    fail "No interface has the address $NODE_ADDRESS. Set address to the host's own, and sshAddress to where SSH reaches it."
  [[ $(ip -4 route show match "$SERVICE_SUBNET") ]] ||
    fail "No route covers the Service range $SERVICE_SUBNET. Give this host a default route."
  [[ -z $LINK_SUBNET || $(ip -4 route show match "$LINK_SUBNET" scope link) ]] ||
    fail "nodeSubnet $LINK_SUBNET is not on this host's link. Correct it, or route pods yourself with podNetwork.hostRoutes: false."
}

install_toolkit() {
  local file
  for file in *.sh *.jq; do
    [[ $file == step.sh || ! -f $file ]] || put "$file" "$toolkit/$file"
  done
  # After a power cut no trap runs, so the next boot cleans up.
  printf 'r! /etc/kubernetes/%s\n' bootstrap-kubelet.conf super-admin.conf |
    install -D -m 644 /dev/stdin /etc/tmpfiles.d/bulkhead.conf
}

install_units() {
  local drop_in=/etc/systemd/system/kubelet.service.d/20-bulkhead.conf
  install -m 644 bulkhead-*.service /etc/systemd/system/
  printf '%s\n' '[Unit]' 'After=containerd.service' '[Service]' >kubelet-drop-in
  if [[ $SWAP == off ]]; then
    # Before every start, since swap comes back by more routes than fstab.
    echo 'ExecStartPre=/sbin/swapoff -a' >>kubelet-drop-in
    swapoff -a
  fi
  put kubelet-drop-in "$drop_in"
  systemctl -q enable --no-reload bulkhead-network containerd kubelet
  [[ ! -f haproxy.cfg ]] || systemctl -q enable --no-reload bulkhead-api
  printf '[Network]\nManageForeignRoutes=no\n' | install -D -m 644 /dev/stdin /etc/systemd/networkd.conf.d/bulkhead.conf
}

start_network() {
  put network.json "$state/network.json"
  put firewall.nft "$state/firewall.nft"
  quietly bash "$toolkit/network.sh" up
  [[ -f haproxy.cfg ]] || return 0
  put haproxy.cfg "$state/haproxy.cfg"
  if stale balancer "$state/haproxy.cfg" || ! systemctl -q is-active bulkhead-api; then
    systemctl restart bulkhead-api
    record balancer "$state/haproxy.cfg"
  fi
}
