# shellcheck shell=bash disable=SC2154 # api.sh sets $body, and lib/pod-traffic.sh $probe.
# Sends what a pod would, from this node's probe namespace.
# Settings: NEXT_NODE and CONTROL_PLANE (addresses, where there is such a peer), and WAIT_SECONDS.
network=/etc/bulkhead/network.json

as_pod() {
  nsenter --net="$probe" "$@"
}

probe_state() {
  local range
  range=$(jq -er '.podRange // "none"' "$network") || return
  if [[ $range == none ]]; then
    echo own-cni
  elif as_pod true; then
    echo ready
  elif grep -rqs bulkhead-probe /usr/local/lib/bulkhead; then
    echo gone
  else
    echo older
  fi
}

# retry UNTIL COMMAND...: tries three times, and on until this run is UNTIL seconds old. Ends as the last try did.
retry() {
  local tries=0 code
  until "${@:2}"; do
    code=$?
    ((++tries < 3 || SECONDS < $1)) || return "$code"
    sleep 1
  done
}

# What on this host would explain a failure. None of it is one by itself.
report_likely_causes() {
  local chain
  [[ $(</proc/sys/net/ipv4/ip_forward) != 0 ]] || fact forwarding-off
  chain=$(nft -j list chains | jq -r 'first(.nftables[].chain // empty
    | select(.hook == "forward" and .policy == "drop" and .family != "ip6") | "\(.family) \(.table) \(.name)")')
  [[ -z $chain ]] || fact dropping-chain "${chain:0:60}"
}

# lacks_route_to NODE_ADDRESS
lacks_route_to() {
  local route
  route=$(ip route get "$(probe_address_of "$1")") || true
  [[ $(jq .routes "$network") != null && $route != *" via $1 "* && $route != *" dev bulkhead-wg "* ]]
}

# try_peer FACT NODE_ADDRESS
try_peer() {
  if retry 0 reaches_probe_of "$2"; then
    fact "$1" reached
  elif lacks_route_to "$2"; then
    fact "$1" no-route
  else
    fact "$1" lost
  fi
}

# Any HTTP status will do, since only an API server has a certificate for this address.
calls_service() {
  as_pod curl -q -s --noproxy '*' --connect-timeout 2 --max-time 10 --cacert /etc/kubernetes/pki/ca.crt -o /dev/null \
    "https://$1/livez"
}

try_service() {
  local address
  use_kubeconfig /etc/kubernetes/kubelet.conf || return
  api_call GET /api/v1/namespaces/default/services/kubernetes || return
  address=$(jq -er .spec.clusterIP <<<"$body") || return
  if retry "$WAIT_SECONDS" calls_service "$address"; then
    fact service "$address" reached
  else
    fact service "$address" lost
  fi
}

# The first value of a key in the kubelet's config.
kubelet_setting() {
  grep -zoP "\\b$1\"?:[\\s\\[\"-]*\\K[\\w.-]+" /var/lib/kubelet/config.yaml | tr -d '\0'
}

# look_up SERVER NAME: sets $found. An empty /etc, seen by getent alone, keeps the host's resolver and hosts file out.
look_up() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  found=$(as_pod unshare --mount --propagation private bash -c 'mount -n -t tmpfs bulkhead-verify /etc &&
    printf "nameserver %s\noptions timeout:2 attempts:1\n" "$1" >/etc/resolv.conf &&
    exec getent -s dns ahostsv4 "$2."' - "$1" "$2")
}

try_dns() {
  local server domain found
  server=$(kubelet_setting clusterDNS) || return
  domain=$(kubelet_setting clusterDomain) || return
  # getent gives 2 for a name that it did not find. Any other failure is of the probe's own making.
  retry "$WAIT_SECONDS" look_up "$server" "kubernetes.default.svc.${domain%.}" || (($? == 2)) || return
  fact dns "$server" "${found%% *}"
}

# Fails unless traffic can be sent from it.
report_probe() {
  local state
  state=$(probe_state) || return
  fact pod-probe "$state"
  [[ $state == ready ]]
}

# Side by side, so that their timeouts do not add up.
try_destinations() {
  [[ -z ${NEXT_NODE-} ]] || try_peer pods-of-next "$NEXT_NODE" &
  [[ -z ${CONTROL_PLANE-} ]] || try_peer pods-of-control-plane "$CONTROL_PLANE" &
  try_service &
  try_dns &
  wait
}

report_probe || exit
report_likely_causes
try_destinations
