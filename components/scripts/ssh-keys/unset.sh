#!/bin/bash
# Takes the keys in the file "revocable" from $ACCOUNT, and leaves the rest to the host.

# Pulumi deletes last: after a rename, the new resource has already written these same keys.
[[ ! -f $DROP_IN ]] || grep -qxF "# $OWNER" "$DROP_IN" || exit 0

files=$(key_files)
while read -r kind path; do
  if [[ $kind == own ]] && read_keys "$path" | grep -Ff revocable >/dev/null; then
    { read_keys "$path" | grep -avFf revocable || true; } >kept
    write_keys "$path" <kept
  fi
done <<<"$files"

rm -f "$DROP_IN"
restart_sshd
