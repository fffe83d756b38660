#!/bin/bash
# The floor: the least that makes a prepared host a Ready node with stock kubeadm.
# Usage: bare-kubeadm.sh POD_RANGE KUBEADM_ARGUMENT..., with /root/containerd.toml and /root/kubeadm.yaml in place.
set -euo pipefail

sed "s|@PAUSE@|$(kubeadm config images list --config /root/kubeadm.yaml | grep /pause:)|; s|@RESTRICT_OOM@|true|" \
  /root/containerd.toml >/etc/containerd/config.toml
systemctl restart containerd
echo 1 >/proc/sys/net/ipv4/ip_forward
mkdir -p /etc/cni/net.d
jq -n --arg range "$1" '{ cniVersion: "1.0.0", name: "bare",
  plugins: [{ type: "ptp", ipam: { type: "host-local", subnet: $range } }] }' >/etc/cni/net.d/10-bare.conflist
exec kubeadm "${@:2}" --ignore-preflight-errors SystemVerification
