#!/bin/bash
# One scheduled backup. It leaves `started`, `succeeded` and `errors` in its working directory, for finish.sh.
set -Eeuo pipefail
shopt -s inherit_errexit
export LC_ALL=C

here=/etc/bulkhead/backup
settings=/etc/bulkhead/backup.json
kept=/var/lib/bulkhead/backups
read -r CLUSTER_ID NODE _ </etc/bulkhead/member
# The only folder that etcd's container can write to.
FILE=/var/lib/etcd/bulkhead-backup-scheduled
series=bulkhead-${CLUSTER_ID:0:8}-

# shellcheck source=storage.sh
source "$here/storage.sh"

complain() {
  echo "$*" | tee -a errors >&2
}

fail() {
  complain "$*"
  exit 1
}
trap '((BASH_SUBSHELL)) || fail "\`$BASH_COMMAND\` failed. See \`journalctl -u bulkhead-backup\`"' ERR

# After a boot or during an `up`, etcd may need a while.
take_snapshot() {
  until FILE=$FILE NODE=$NODE bash "$here/snapshot.sh" >snapshot.json 2>output; do
    ((SECONDS < 120)) || fail "$(tail -n 1 output)"
    sleep 5
  done
}

# The format of cli/backup-file.ts.
write_manifest() {
  jq --arg clusterId "$CLUSTER_ID" --arg node "$NODE" --arg createdAt "$(<started)" --slurpfile snapshot snapshot.json \
    '{ format: "bulkhead-backup", version: 1, $clusterId, $createdAt, $node, snapshot: $snapshot[0] } + .' \
    "$here/cluster.json" >manifest.json
}

# It may be etcd's disk too.
check_room() {
  install -d -m 700 "$kept"
  (($(df -B 1 --output=avail "$kept" | tail -n 1) > 2 * $(stat -c %s "$FILE"))) || fail "$kept has too little room"
}

# Usage: pack NAME. The file gets its name only when it is whole.
pack() {
  jq -r '.recipients[]' "$settings" >recipients
  ln -s "$FILE" snapshot.db
  tar -chz manifest.json snapshot.db | age -R recipients -o "$kept/.new"
  sync "$kept/.new"
  mv "$kept/.new" "$kept/$1"
  sync "$kept"
  rm "$FILE"
}

# Usage: prune_disk NEWEST
prune_disk() {
  find "$kept" -maxdepth 1 -printf '%f\n' | surplus "$1" "$(jq .keep "$settings")" | (cd "$kept" && xargs -r rm --)
}

date -u +%FT%TZ >started
name=$series$(tr -d :- <started).tgz.age
take_snapshot
write_manifest
check_room
pack "$name"
prune_disk "$name"
everywhere upload "$kept/$name" || exit
touch succeeded
everywhere prune "$name" || exit
echo "Saved $name"
