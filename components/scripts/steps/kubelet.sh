#!/bin/bash
# A control plane's kubelet. It follows every API server, because it may talk to any and must not be newer than one.
# shellcheck source=../lib/kubelet.sh
source /usr/local/lib/bulkhead/kubelet.sh

check_joined() {
  has_joined || fail "This host has not joined as that node. If it was re-imaged, set incarnation: $((INCARNATION + 1))."
}

check_joined
converge_node
