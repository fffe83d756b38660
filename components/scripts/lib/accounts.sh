#!/bin/bash
# The accounts whose keys the cluster manages. For each, $managed holds the keys that go when it no longer does.
# shellcheck source=common.sh
source /usr/local/lib/bulkhead/common.sh

managed=$state/accounts
export OWNER="$CLUSTER_ID $NODE_NAME"

# Naming the cluster in sshd's drop-in makes the delete script of a 0.1.0 resource leave the account alone. It is only a
# comment, so the file keeps its time and sshd is not restarted.
adopt_account() {
  local drop_in=/etc/ssh/sshd_config.d/00-bulkhead-$1.conf
  [[ -f $drop_in ]] || return 0
  sed "1s/^# .*/# $OWNER/" "$drop_in" >drop-in &&
    touch -r "$drop_in" drop-in &&
    put_public "$drop_in" "$(<drop-in)" &&
    touch -r drop-in "$drop_in"
}

manage_account() {
  # Until the new list is in place, the keys of the old one may be too.
  cat "revocable.$1" "$managed/$1" 2>/dev/null | sort -u >revocable
  cp "keys.$1" keys &&
    put revocable "$managed/$1" &&
    adopt_account "$1" &&
    ACCOUNT=$1 bash "$toolkit/set-keys.sh" &&
    put "revocable.$1" "$managed/$1"
}

release_account() {
  cp "$managed/$1" revocable &&
    ACCOUNT=$1 bash "$toolkit/unset-keys.sh" &&
    rm "$managed/$1"
}

# Usage: converge_accounts ACCOUNT... One that fails does not keep another's old keys alive.
converge_accounts() {
  local account record failed=()
  for account in "$@"; do
    manage_account "$account" || failed+=("$account")
  done
  for record in "$managed"/*; do
    account=${record##*/}
    [[ -f $record && " $* " != *" $account "* ]] || continue
    release_account "$account" || failed+=("$account")
  done
  ((${#failed[@]} == 0)) || fail "The keys of ${failed[*]} are not as declared. Mend the cause above, then run \`pulumi up\` again."
}
