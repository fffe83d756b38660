#!/bin/bash
# Before anyone joins: admits newcomers, clears away the dead, and spreads a new encryption key.
# shellcheck disable=SC2154 # common.sh sets $state.
# shellcheck disable=SC2016 # jq expands these.
# shellcheck source=../lib/membership.sh
source /usr/local/lib/bulkhead/membership.sh
# shellcheck source=../lib/static-pods.sh
source /usr/local/lib/bulkhead/static-pods.sh
# shellcheck source=../lib/encryption.sh
source /usr/local/lib/bulkhead/encryption.sh

identities_in() {
  jq -r 'to_entries[] | select(.value.lost | not) | "\(.key) \(.value.incarnation)"' "$1" | sort
}

# A control plane that is yet to join leaves this to the others.
if ! has_joined || [[ ! -d /var/lib/bulkhead/last-good ]]; then
  put declared.json "$state/admitted.json"
  exit
fi
# The API is down until the next step has renewed. Only newcomers cannot wait for `settle`.
if expired /etc/kubernetes/pki/apiserver.crt; then
  [[ ! -f $state/admitted.json || -z $(comm -23 <(identities_in declared.json) <(identities_in "$state/admitted.json")) ]] ||
    fail "The certificates have expired. Run \`pulumi up\` with no new node first, which renews them."
  exit
fi

read_roster
first_roster=$(query '. == {}')
apply core-bindings.json

for name in $(query -r 'to_entries[] | select($declared[.key].incarnation > .value.incarnation).key'); do
  leave_etcd "$name"
  delete_node "$name"
done
write_roster '. * ($declared | map_values(select(.lost | not) | { role, address, incarnation, admitted: true }))
  | with_entries(if $declared[.key].lost then .value.admitted = false else . end)'
# Until there is a roster, nothing stands in a newcomer's way.
$first_roster || wait_for_roster

# A dead member would keep a new one from joining.
while read -r name address lost; do
  if [[ $lost == true ]] || ! within 5 etcd_at "$address" health 2>/dev/null; then leave_etcd "$name"; fi
done < <(query -r 'to_entries[] | select(.value.role == "control-plane" and $declared[.key].lost != false)
  | "\(.key) \(.value.address) \($declared[.key].lost)"')

# From here on Secrets may be written another way, so they need rewriting even if the edit is taken back.
[[ $(mark_of encryption) =~ ^($WRITING_KEY)?$ ]] || set_mark encryption unfinished

# Every API server must read a key before any writes with it.
if ! providers_in "$encryption" | grep -x "key$ENCRYPTION_KEY" >/dev/null; then
  with_current_writer encryption.json >encryption.yaml
  keeps_every_key encryption.yaml || fail "Secrets may be under a newer key than encryptionKey names. Put back its highest value."
  put encryption.yaml "$encryption"
fi
# Only this step writes JSON there. It may have been interrupted before the API server read it.
if [[ $(head -c 1 "$encryption") == '{' ]]; then
  cp /var/lib/bulkhead/last-good/manifests/kube-apiserver.yaml .
  stamp kube-apiserver.yaml "$encryption"
  replace_static_pod kube-apiserver kube-apiserver.yaml || fail "The API server does not start with the new key."
fi
within 240 is_serving kube-apiserver
put declared.json "$state/admitted.json"
