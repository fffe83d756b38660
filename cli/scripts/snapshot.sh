# shellcheck shell=bash
# Saves etcd's database as $FILE, in etcd's own folder, and describes it. Needs no API server.
# Settings: NODE, FILE, and WITHOUT_QUORUM to accept a member that is cut off from the others.
running=$(ctr -n k8s.io tasks list | awk '$3 == "RUNNING" { print $1 }')
container=$(ctr -n k8s.io containers list -q \
  "labels.\"io.kubernetes.container.name\"==etcd,labels.\"io.kubernetes.pod.name\"==etcd-$NODE" |
  grep -xF -- "$running") || fail "etcd is not running"

in_etcd() { ctr -n k8s.io tasks exec --exec-id "bulkhead-$RANDOM$RANDOM" "$container" "$@" </dev/null; }
pki=/etc/kubernetes/pki/etcd
etcdctl() {
  in_etcd etcdctl --endpoints https://127.0.0.1:2379 --cacert $pki/ca.crt --cert $pki/healthcheck-client.crt \
    --key $pki/healthcheck-client.key "$@"
}

# A linearizable read needs a quorum, and shows that this member has every committed write.
[[ -n ${WITHOUT_QUORUM-} ]] || etcdctl get bulkhead --consistency l >/dev/null 2>&1 ||
  fail "etcd has no quorum there, so its data may be stale. --without-quorum takes it anyway"

# What an interrupted backup left.
find "${FILE%/*}" -maxdepth 1 -name 'bulkhead-backup-*' -mmin +360 -delete
# A full disk would stop etcd itself.
(($(df -B 1 --output=avail "${FILE%/*}" | tail -n 1) > 2 * $(stat -c %s "${FILE%/*}/member/snap/db"))) ||
  fail "${FILE%/*} has too little room for a snapshot"

trap '(($? == 0)) || rm -f -- "$FILE" "$FILE.part"' EXIT
log=$(etcdctl snapshot save "$FILE" 2>&1) || fail "etcd made no snapshot: ${log##*$'\n'}"
# This walks every page of the database. Images before 3.5.24-0 and 3.6.5-0 lack etcdutl, and 3.6's etcdctl cannot do it.
if in_etcd etcdutl version >/dev/null 2>&1; then
  found=$(in_etcd etcdutl snapshot status "$FILE" -w json) || fail "etcd's snapshot is damaged"
elif [[ $(in_etcd etcdctl version) == *"version: 3.5."* ]]; then
  found=$(in_etcd etcdctl snapshot status "$FILE" -w json 2>/dev/null) || fail "etcd's snapshot is damaged"
else
  found=$(etcdctl get '' --prefix --count-only --consistency s -w fields |
    jq -Rn '[inputs | capture("\"(?<key>Revision|Count)\" : (?<value>.*)") | .value |= tonumber] | from_entries
      | { revision: .Revision, totalKey: .Count }')
fi
jq -c --arg sha256 "$(sha256sum <"$FILE" | cut -d ' ' -f 1)" '{$sha256, revision, keys: .totalKey}' <<<"$found"
