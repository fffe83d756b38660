#!/bin/bash
# A control plane's kubelet. It follows every API server, because it may talk to any and must not be newer than one.
# shellcheck source-path=SCRIPTDIR/../lib source=../lib/kubelet.sh
source /usr/local/lib/bulkhead/kubelet.sh
# shellcheck source=../lib/control-plane-files.sh
source /usr/local/lib/bulkhead/control-plane-files.sh

check_joined() {
  has_joined || fail "This host has not joined as that node. If it was re-imaged, set incarnation: $((INCARNATION + 1))."
}

# The new serving certificate makes `converge_node` restart the kubelet, which then reads this one too.
reissue_under_new_roots() {
  is_on_old_roots || return 0
  cp "$pki/ca.key" .
  issue_kubelet_client
}

check_joined
reissue_under_new_roots
converge_node
