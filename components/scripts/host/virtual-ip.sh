#!/bin/bash
# Usage: virtual-ip.sh keep|release|down. `keep` and `release` are the unit's, and `down` undoes all that `prepare` did.
# VRRP cannot tell a control plane from a worker that forges its address. So keepalived hears only those that outrank
# this host and have just shown over TLS that their API server is ready. The highest that is ready hears nobody.
set -euo pipefail
# shellcheck source=facts.sh
source "${BASH_SOURCE%/*}/facts.sh"

settings=/etc/bulkhead/virtual-ip
unit=bulkhead-virtual-ip
pki=/etc/kubernetes/pki
declare -A ready_at=()
rules=

ask() {
  curl -q -fs -m 2 --noproxy '*' "$@"
}

# From etcd and not from the stack, so that one who leaves takes part for as long as it can hold the address.
etcd_peers() {
  ask --cacert $pki/etcd/ca.crt --cert $pki/etcd/healthcheck-client.crt --key $pki/etcd/healthcheck-client.key -d '{}' \
    https://127.0.0.1:2379/v3/cluster/member/list | jq -er '.members[].peerURLs[0] | scan("[0-9.]{7,}")'
}

# This host is always among them, since with no peer keepalived would use multicast.
find_peers() {
  local found
  found=$(etcd_peers) || found=$peers
  peers=$(printf '%s\n' "$own" "$found" | sort -uV)
}

ready_superiors() {
  local peer
  while read -r peer; do
    { ! ask --cacert $pki/ca.crt -o /dev/null "https://$peer:6443/readyz" || echo "$peer"; } &
  done < <(sed "1,/^$own$/d" <<<$'\n'"$peers")
  wait
}

# A slow answer or two must not make a second holder. Priority 0, with which a holder resigns, could be forged too.
filter_adverts() {
  local peer next advert="ip protocol 112 @th,8,8 $router_id"
  for peer in $(ready_superiors); do ready_at[$peer]=$SECONDS; done
  next=$(
    echo "table ip $unit; delete table ip $unit; table ip $unit { chain adverts { type filter hook input priority -10;"
    for peer in "${!ready_at[@]}"; do
      ((SECONDS > ready_at[$peer] + 10)) || echo "$advert ip saddr $peer @th,16,8 100 accept"
    done
    printf '%s\n' "$advert counter drop" '}' '}'
  )
  if [[ $next != "$rules" ]] || ! nft list table ip $unit >/dev/null 2>&1; then nft -f - <<<"$next"; fi
  rules=$next
}

# With the link's prefix it is a secondary address, which the host never sends from.
write_config() {
  local link range
  read -r _ link _ range _ < <(ip -o -4 address show dev "$(node_link)" to "$own")
  sed "s/@LINK@/$link/; s/@PREFIX@/${range#*/}/; s/@PEERS@/${peers//$'\n'/\\n}/" /etc/bulkhead/keepalived.conf >keepalived.conf
  configured=$peers
}

keep() {
  local keepalived
  peers=$own
  find_peers
  filter_adverts
  write_config
  keepalived --dont-fork --vrrp --use-file "$PWD/keepalived.conf" --pid "$PWD/main.pid" --vrrp_pid "$PWD/vrrp.pid" &
  keepalived=$!
  while sleep 2 && kill -0 $keepalived; do
    find_peers
    filter_adverts
    [[ $peers == "$configured" ]] || { write_config && kill -HUP $keepalived; }
  done
}

# A keepalived that was killed leaves the address behind.
release() {
  ip -4 address flush to "$address/32"
  delete_table ip $unit
}

down() {
  [[ ! -f /etc/systemd/system/$unit.service ]] || systemctl -q disable --now $unit
  rm -f /etc/systemd/system/$unit.service /etc/bulkhead/keepalived.conf "$settings"
}

[[ -f $settings ]] || exit 0
read -r address router_id own <"$settings"
case $1 in
keep) keep ;;
release) release ;;
down) down ;;
esac
