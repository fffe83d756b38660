#!/bin/bash
# After a control plane restarts, kube-proxy, DNS and the controllers take up to a minute to follow endpoints again.
# A drain in that minute would leave Services pointing at pods that are gone.
# shellcheck source=common.sh
source /usr/local/lib/bulkhead/common.sh

count_watchers() {
  local peer
  for peer in $CONTROL_PLANES; do
    kubectl --kubeconfig /etc/kubernetes/admin.conf --server "https://$peer:6443" --request-timeout 5s \
      get --raw /metrics 2>/dev/null || true
  done | awk '/^apiserver_longrunning_requests.*resource="endpointslices".*verb="WATCH"/ { n += $NF } END { print n + 0 }'
}

# On disk, since a reboot or an interruption may come between.
note_watchers() {
  [[ -s $state/watchers ]] || count_watchers >"$state/watchers"
}

watchers_are_back() {
  (($(count_watchers) >= $(<"$state/watchers"))) || { sleep 2 && false; }
}

# One may have left for good, so running out of time is no failure.
wait_for_watchers() {
  [[ ! -s $state/watchers ]] || within 90 watchers_are_back || true
}
