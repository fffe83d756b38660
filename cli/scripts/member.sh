# shellcheck shell=bash
# Starts each script that acts for a cluster. Settings: CLUSTER_ID.
set -euo pipefail
umask 077

fail() {
  echo "$*" >&2
  exit 1
}

check_membership() {
  [[ $(cut -d ' ' -f 1 /etc/bulkhead/member 2>/dev/null) == "$CLUSTER_ID" ]] || fail "it is not a member of this cluster"
}

check_membership
