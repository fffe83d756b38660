#!/bin/bash
# Usage: balance.sh <HAPROXY_CONFIG
set -euo pipefail
config=$(cat)
[[ $config == "$(cat /etc/haproxy/haproxy.cfg)" ]] && exit
echo "$config" >/etc/haproxy/haproxy.cfg
systemctl stop kubelet containerd
systemctl -q unmask haproxy
systemctl reload-or-restart haproxy
