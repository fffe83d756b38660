#!/bin/sh
# Enables the kubelet at first install. Starting and restarting it is left to kubeadm or the operator.
set -eu
[ "$1" = configure ] || exit 0
[ -n "${2:-}" ] || systemctl preset kubelet.service
[ ! -d /run/systemd/system ] || systemctl daemon-reload
