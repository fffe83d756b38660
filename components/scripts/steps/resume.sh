#!/bin/bash
# The second half of a reboot.
# shellcheck source=../lib/kubelet.sh
source /usr/local/lib/bulkhead/kubelet.sh

[[ ! -f /run/bulkhead-rebooting ]] || fail "This host has not rebooted yet. Run \`pulumi up\` again once it has."
if [[ $ROLE == control-plane ]]; then
  # shellcheck source=../lib/static-pods.sh
  source /usr/local/lib/bulkhead/static-pods.sh
  wait_for_static_pods || fail "The control plane did not come back after the reboot. See /var/log/pods on it."
fi
return_to_service
