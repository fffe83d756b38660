#!/bin/bash
# Before anyone joins: admits newcomers, clears away the dead, and spreads a new encryption key.
# shellcheck disable=SC2016 # jq expands these.
# shellcheck source=../lib/membership.sh
source /usr/local/lib/bulkhead/membership.sh
# shellcheck source=../lib/static-pods.sh
source /usr/local/lib/bulkhead/static-pods.sh

# A control plane that is yet to join leaves this to the others.
has_joined && [[ -d /var/lib/bulkhead/last-good ]] || exit 0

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

# Every API server must read a key before any writes with it.
encryption=/etc/kubernetes/api-server/encryption.yaml
if ! grep -q "name: key$ENCRYPTION_KEY$" "$encryption"; then
  put encryption.yaml "$encryption"
  cp "$manifests/kube-apiserver.yaml" .
  stamp kube-apiserver.yaml encryption.yaml
  replace_static_pod kube-apiserver kube-apiserver.yaml || fail "The API server does not start with the new key."
fi
within 240 is_serving kube-apiserver
