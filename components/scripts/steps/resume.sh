#!/bin/bash
# The second half of a reboot.
# shellcheck source=../lib/kubelet.sh
source /usr/local/lib/bulkhead/kubelet.sh

check_rebooted() {
  [[ ! -f /run/bulkhead-rebooting ]] || fail "This host has not rebooted yet. Run \`pulumi up\` again once it has."
}

wait_for_control_plane() {
  [[ $ROLE == control-plane ]] || return 0
  # shellcheck source=../lib/static-pods.sh
  source /usr/local/lib/bulkhead/static-pods.sh
  wait_for_static_pods || fail "The control plane did not come back after the reboot. See /var/log/pods on it."
}

check_rebooted
wait_for_control_plane
return_to_service
